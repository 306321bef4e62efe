// Fetch this page again for as long as it is live. Only the nodes that differ are touched, so the scroll
// position, the selection, the focus and what is typed in a field all stay.
function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.data = wanted.data;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);

  // A child is matched by its id, or else by its tag. None is ever moved, since that would drop a selection in it.
  const ids = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...shown.children]) if (child.id && !ids.has(child.id)) child.remove();
  const left = [...shown.childNodes];
  for (const child of [...wanted.childNodes]) {
    const fits = (node) => node.nodeName === child.nodeName && node.id === child.id;
    const at = child.id ? left.findIndex(fits) : left.slice(0, 1).findIndex(fits);
    if (at < 0) {
      shown.insertBefore(child, left[0] ?? null);
    } else {
      for (const passed of left.splice(0, at)) passed.remove();
      patch(left.shift(), child);
    }
  }
  for (const node of left) node.remove();
}

// Gives what went wrong, if anything did.
async function update() {
  // The page's own address may hold a password, which fetch refuses.
  const address = location.origin + location.pathname + location.search;
  const response = await fetch(address, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(30000) });
  if (response.status === 401) return "You are signed out, so this page may be out of date. Reload it to sign in.";
  if (!response.ok) return `The service answers with error ${response.status}, so this page may be out of date.`;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  patch(document.querySelector("main"), page.querySelector("main"));
  if (document.title !== page.title) document.querySelector("#news").textContent = document.title = page.title;
  return "";
}

async function follow() {
  if (!document.querySelector("main[data-live]")) return;
  if (!document.hidden && document.querySelector("#follow input").checked) {
    const text = await update().catch(() => "The service can't be reached, so this page may be out of date.");
    const problem = document.querySelector("#problem");
    if (problem.textContent !== text) problem.textContent = text;
    problem.hidden = !text;
  }
  setTimeout(follow, 1000);
}
setTimeout(follow, 1000);
