// A button with data-copy puts that text, which is UTF-8 in base 64, on the clipboard.
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is served over plain HTTP has only the older way.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied) throw new Error("the browser refused");
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const bytes = Uint8Array.from(atob(button.dataset.copy), (char) => char.charCodeAt(0));
  const news = document.querySelector("#news");
  news.textContent = "";
  try {
    await copy(new TextDecoder().decode(bytes));
    button.dataset.outcome = news.textContent = "copied";
  } catch {
    button.dataset.outcome = news.textContent = "the browser refused";
  }
  setTimeout(() => delete button.dataset.outcome, 3000);
});
