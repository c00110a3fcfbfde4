"""PhysLang: do words steer a world model?"""
