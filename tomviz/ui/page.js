// What Streamlit can't be told from Python. `tab_state.py` brings it to every page.

// A new session asks for the token of the tab's last one, and then gives its own in its place.
export default function ({ data: { token, isAsking }, setStateValue }) {
  let earlier = "";
  try {
    earlier = sessionStorage.tomviz ?? "";
    if (!isAsking) sessionStorage.tomviz = token;
  } catch {
    // A browser that forbids storage starts afresh at each reload.
  }
  if (isAsking) setStateValue("answer", { [token]: earlier });
}

if (!window.tomviz) {
  window.tomviz = true;
  const listen = (kind, act) => addEventListener(kind, act, true);

  // One act can change the address several times, and Back should undo them together.
  let hasActed = false;
  for (const kind of ["pointerdown", "keydown"]) listen(kind, () => { hasActed = true; });
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    hasActed ? push(...entry) : history.replaceState(...entry);
    hasActed = false;
  };

  // A presenter's clicker turns the tour's step, even while a slider or a box has the focus.
  listen("keydown", (event) => {
    const name = { PageDown: "Next", PageUp: "Back" }[event.key];
    const button = document.querySelector(`.st-key-tour .st-key-${name} button`);
    if (!button) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    button.click();
  });

  // A chat's box is disabled during a reply, which takes the focus from it.
  let typedIn = null;
  listen("focusin", ({ target }) => { typedIn = target.closest(".stChatInput") && target; });
  listen("pointerdown", ({ target }) => { if (!target.closest(".stChatInput")) typedIn = null; });
  new MutationObserver(() => {
    const box = document.querySelector(".stChatInput textarea:enabled");
    if (typedIn && document.activeElement === document.body) box?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, attributeFilter: ["disabled"] });

  // In a container whose key starts with `once_`, a double click presses a button once.
  listen("click", (event) => {
    if (event.detail > 1 && event.target.closest("[class*=st-key-once_]")) event.stopPropagation();
  });

  listen("click", ({ target }) => {
    // Markup with `data-choices` changes the view as a link would, and keeps the session.
    const chooser = target.closest("[data-choices]");
    if (chooser) {
      // With `data-stops`, it first moves those sliders, whose outcomes are in the page already.
      for (const [name, stop] of new URLSearchParams(chooser.dataset.stops)) {
        document.querySelector(`.st-key-choice_${name} input`)?.setAttribute("value", stop);
      }
      const link = new URL(location);
      for (const pair of new URLSearchParams(chooser.dataset.choices)) link.searchParams.set(...pair);
      history.pushState({}, "", link);
      dispatchEvent(new PopStateEvent("popstate"));
      if (chooser.closest("tbody")) {
        document.querySelector(".st-key-chosen")?.scrollIntoView({ behavior: "smooth" });
      }
    }
    // Each step of the tour starts at its top.
    if (target.closest(".st-key-steps button")) {
      document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
    }
    // On a phone, the menu would go on covering the page that was chosen from it.
    if (innerWidth < 768 && target.closest("[data-testid=stSidebarNavLink]")) {
      const close = "[data-testid=stSidebarCollapseButton] button[aria-expanded=true]";
      setTimeout(() => document.querySelector(close)?.click());
    }
  });
}
