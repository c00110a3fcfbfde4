"""The page's controls, and what each one sets off."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from physicsformer.data.limits import MAX_TEXT
from physicsformer.data.scene import Scene
from physicsformer.web.visits import Host, Upload, View

EXAMPLES = {"Pool": "example-pool", "Ramp": "example-ramp", "CLEVRER's table": "example"}
FIRST_EXAMPLE = EXAMPLES["Pool"]
MOST_SUGGESTIONS = 6
MAX_UPLOAD_MB = 20
HOUR = 3600
HEADING = "<h1>PhysicsFormer</h1><p>Ask what happened, what comes next, what would have been, or what to do.</p>"
ONE_AT_A_TIME: dict[str, Any] = {  # for there is one model
    "concurrency_id": "model",
    "concurrency_limit": 1,
    "trigger_mode": "always_last",
    "show_progress": "minimal",
    "api_visibility": "private",
}


def build_page(host: Host) -> gr.Blocks:
    with gr.Blocks(title="PhysicsFormer", analytics_enabled=False, fill_width=True, delete_cache=(HOUR, HOUR)) as page:
        scene = gr.State()  # each visitor has their own
        _html("heading", HEADING)
        with gr.Row(elem_id="layout"):
            with gr.Column(elem_id="choosing"):
                example = gr.Radio(list(EXAMPLES.items()), value=FIRST_EXAMPLE, label="An example", elem_id="examples")
                with gr.Accordion("Your own scene", open=False):
                    fields = _upload_fields()
                    opener = gr.Button("Open", variant="primary")
            with gr.Column(elem_id="asking"):
                question = gr.Textbox(
                    label="Question",
                    placeholder="Ask about this scene, or choose a question below",
                    show_label=False,
                    max_lines=1,
                    max_length=MAX_TEXT,
                    submit_btn="Ask",
                    elem_id="question",
                )
                with gr.Row(elem_id="suggestions"):
                    buttons = [gr.Button(visible=False, size="sm") for _ in range(MOST_SUGGESTIONS)]
                message, worlds = _html("message"), _html("worlds")
            physics = _html("physics")

        def shown(views: Iterator[View]) -> Iterator[dict[Any, Any]]:
            for view in views:
                parts: dict[Any, Any] = {scene: view.scene, physics: view.physics}
                parts |= {message: view.message, worlds: view.worlds}
                for k, button in enumerate(buttons if view.suggestions is not None else ()):
                    text = "".join((view.suggestions or [])[k : k + 1])
                    parts[button] = gr.Button(text, visible=bool(text))
                yield {part: value for part, value in parts.items() if value is not None}

        def open_example(name: str | None) -> Iterator[dict[Any, Any]]:
            yield from shown(host.example(name or FIRST_EXAMPLE))

        def open_upload(*values: Any) -> Iterator[dict[Any, Any]]:
            for parts in shown(host.upload(Upload(*values))):
                yield parts | ({example: None} if scene in parts else {})

        def ask(own: Scene | None, text: str) -> Iterator[dict[Any, Any]]:
            yield from shown(host.ask(own, text))

        def on(triggers: list[Any], step: Callable[..., Any], inputs: list[Any]) -> None:
            outputs = [scene, example, physics, message, worlds, *buttons]
            gr.on(triggers, step, inputs, outputs, show_progress_on=message, **ONE_AT_A_TIME)

        # A trigger's listeners run in turn. The box is set first, or it would lose what was typed during the wait.
        gr.on([example.input, opener.click], None, None, question, js="() => ''")
        on([page.load, example.input], open_example, [example])
        on([opener.click], open_upload, fields)
        on([question.submit], ask, [scene, question])
        for button in buttons:
            button.click(None, button, question, js="text => text")
            on([button.click], ask, [scene, button])
    return page


def _upload_fields() -> list[Any]:
    """In the order of `Upload`'s. They are named as the flags are, because a refusal may ask for a flag."""
    views = [("as the scene file says", ""), *((view, view) for view in ("overhead", "side", "clevrer"))]
    fields: list[Any] = [
        gr.File(label=f"Tracks, up to {MAX_UPLOAD_MB} MB", height=96, elem_id="tracks"),
        gr.File(label="Scene file, if you have one", height=96, elem_id="scene-file"),
    ]
    with gr.Accordion("What the files leave out", open=False):
        return [
            *fields,
            gr.Number(None, label="--frame-time", info="Seconds between frames"),
            gr.Number(None, label="--object-size", info="An object's width, in the tracks' units"),
            gr.Dropdown(views, value="", label="--view"),
            gr.Textbox(label="--columns", info="Such as x=east,y=north", max_length=MAX_TEXT),
            gr.Number(None, label="--scene-index", info="Where the tracks hold several scenes", precision=0),
        ]


def _html(name: str, value: str = "") -> gr.HTML:
    return gr.HTML(value, elem_id=name, apply_default_css=False, padding=False, js_on_load=None)
