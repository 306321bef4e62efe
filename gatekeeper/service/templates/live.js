// Fetch this page again for as long as it is live, and swap it in only if it has changed.
let shown = document.querySelector("main").outerHTML;
async function refresh() {
  if (!document.querySelector("main[data-live]")) return;
  if (!document.hidden) {
    let reached = false;
    try {
      const response = await fetch(location.origin + location.pathname + location.search);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const main = page.querySelector("main");
      reached = response.ok;
      if (reached && main.outerHTML !== shown) {
        shown = main.outerHTML;
        document.title = page.title;
        document.querySelector("main").replaceWith(main);
      }
    } catch {}
    document.querySelector("#offline").hidden = reached;
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
