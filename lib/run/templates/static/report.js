// After a search, go to the first word that was found, and unfold what hides it.
addEventListener("load", () => setTimeout(() => {
  const found = document.querySelector("article .highlighted");
  if (!found || location.hash) return;
  found.closest("details")?.setAttribute("open", "");
  found.scrollIntoView({ block: "center", behavior: "instant" });
}, 100));
