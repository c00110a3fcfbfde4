"""What the tracks show by themselves: links, floors, sizes, kinds of contact, gravity, hands and pockets."""
