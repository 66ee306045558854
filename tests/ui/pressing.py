"""Finding every control on a page and pressing it, in this process or in a browser."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from streamlit.testing.v1.element_tree import Widget

from tests.ui.pages import visit
from tomviz.store.addresses import address

_FEW = 8  # a list of more options than this is tried at its two ends


class Press(NamedTuple):
    control: str
    option: str = ""

    @property
    def sort(self):
        """Presses that differ only in their numbers, such as a story's, count as one."""
        return re.sub(r"\d+", "", self.control), self.option


def press_everything(tab, seen, depth, path=()):
    """Each press that isn't `seen` yet, and those that up to `depth` earlier ones bring out."""
    new = [sort for sort in _on_show(tab) if sort not in seen]
    seen.update(new)
    for sort in new:
        if sort not in _on_show(tab):
            tab.reopen()
            for step in path:
                _press(tab, step, path)
        if _press(tab, sort, path) and len(path) < depth:
            press_everything(tab, seen, depth, (*path, sort))


def _on_show(tab):
    return {press.sort: press for press in tab.presses()}


def _press(tab, sort, path):
    """Whether it was there. What an earlier press saved, such as a vote, may have taken it away."""
    if press := _on_show(tab).get(sort):
        tab.press(press)
        assert not (trouble := tab.trouble()), f"{trouble} after {[*path, press]}"
    return bool(press)


def tried(options, chosen=None):
    """The one that is chosen comes last, which leaves the page as it was."""
    some = options if len(options) <= _FEW else [options[0], options[-1]]
    return [one for one in some if one != chosen] + [chosen] * (chosen in options)


class InProcess:
    """A session that is sent what a browser would send. The link's own choices stay as they are."""

    def __init__(self, page, link):
        self._page, self._link = address(page, link)
        self.reopen()

    def reopen(self):
        self._app = visit(self._page, **self._link)
        self._title = self._app.title.values
        assert self._title

    def presses(self):
        return self._states() if self._app.title.values == self._title else {}

    def press(self, press):
        state, states = self._states()[press], self._app._tree.get_widget_states()
        (own,) = (own for own in states.widgets if own.id == state.id)
        own.CopyFrom(state)
        self._app._run(states)

    def trouble(self):
        return [(own.value, own.stack_trace[-2:]) for own in self._app.exception]

    def _states(self):
        pinned = {f"choice_{name}" for name in self._link}
        return {
            Press(f"{widget.type} {widget.key or widget.label}", str(option)): WidgetState(
                id=widget.id, **value
            )
            for widget in self._app.main
            if isinstance(widget, Widget) and not widget.disabled and widget.key not in pinned
            for option, value in _values_of(widget).items()
        }


def _values_of(widget):
    """By option, what its widget would send. A kind that isn't known here fails the test."""
    match widget.type:
        case "button":
            return {"": {"trigger_value": True}}
        case "checkbox" | "toggle":
            return {own: {"bool_value": own} for own in tried([True, False], widget.value)}
        case "radio" | "selectbox":
            options = tried(widget.options, widget._widget_state.string_value)
            return {own: {"string_value": own} for own in options}
        case "button_group" | "select_slider" | "multiselect":
            options, chosen = widget.options, widget._widget_state.string_array_value.data
            ends = [options[0], options[-1]] if widget.type == "select_slider" else options
            options = tried(ends, chosen[0] if len(chosen) == 1 else None)
            return {own: {"string_array_value": {"data": [own]}} for own in options}
        case "slider":
            return {
                own: {"double_array_value": {"data": [own]}} for own in (widget.min, widget.max)
            }
        case "number_input":
            return {own: {"double_value": own} for own in {widget.min, widget.max} - {None}}
        case "chat_input" | "text_input" | "text_area" | "file_uploader" | "download_button":
            return {}
    raise AssertionError(f"Say how a {widget.type} is pressed.")


_FIND_CONTROLS = r"""() => {
  const controls = `:is([data-testid=stMain], [data-testid=stPopoverBody]) :is(button, summary,
    [role=combobox], [type=range], label:has([type=radio], [type=checkbox]))`;
  const streamlits = `[data-testid$=Toolbar], [aria-label^=Help], .modebar, .stFileUploader,
    .stChatInput, .stCode, .stDownloadButton, .stDataFrame, .stSelectbox button,
    .stMultiSelect button`;
  return [...document.querySelectorAll(controls)]
    .filter((own) => own.checkVisibility() && !own.disabled && !own.closest(streamlits))
    .map((own) => {
      const kind = own.getAttribute("role") ?? own.type ?? own.tagName;
      const key = own.closest(".stElementContainer")?.className.match(/st-key-\S+/)?.[0] ?? "";
      const name = `${kind} ${key} ${own.ariaLabel ?? own.textContent}`;
      return (own.dataset.control = name.replace(/\W+/g, " "));
    });
}"""


class InBrowser:
    """A tab of Chromium. A list is tried at its last option, and a slider at both ends."""

    def __init__(self, page, url):
        self._page, self._url, self._is_running = page, url, False
        page.on("websocket", self._listen)
        page.add_init_script("sessionStorage.clear()")  # or a reload would keep the tab's work
        self.reopen()

    def reopen(self):
        self._is_running = True
        self._page.goto(self._url)
        self._settle()
        drawn = None
        while drawn != (drawn := self.presses()):  # each kind of widget loads its own script
            self._page.wait_for_load_state("networkidle")
            self._page.wait_for_timeout(200)

    def presses(self):
        if urlsplit(self._page.url).path != urlsplit(self._url).path:
            return []
        return [
            Press(control, key)
            for control in self._page.evaluate(_FIND_CONTROLS)
            for key in (("Home", "End") if control.startswith("range") else ("",))
        ]

    def press(self, press):
        self.presses()
        control = self._page.locator(f'[data-control="{press.control}"]').first
        if press.option:
            control.press(press.option)
        elif press.control.startswith("combobox"):
            control.focus()
            control.press("ArrowDown")
            self._page.get_by_role("option").last.dispatch_event("click")
            control.blur()
        else:
            control.dispatch_event("click")
        self._page.wait_for_timeout(300 if press.option else 30)  # a slider waits for more moves
        self._settle()

    def trouble(self):
        return self._page.get_by_test_id("stException").all_inner_texts()

    def _settle(self):
        while self._is_running:
            self._page.wait_for_timeout(50)
        self._page.locator("[data-test-script-state=notRunning]").wait_for()
        self._page.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')")

    def _listen(self, socket):
        def sent(frame):
            self._is_running |= BackMsg.FromString(frame).HasField("rerun_script")

        def received(frame):
            message = ForwardMsg.FromString(frame)
            if message.HasField("script_finished"):
                self._is_running = message.script_finished == message.FINISHED_EARLY_FOR_RERUN

        socket.on("framesent", sent)
        socket.on("framereceived", received)
