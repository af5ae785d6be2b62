// A search result carries the words that were sought, and its page goes to the first of them.
addEventListener("click", (event) => {
  const link = event.target.closest("#search-results a");
  const typed = document.querySelector("dialog[open] input[name=q]")?.value;
  if (link) link.search = new URLSearchParams({ find: typed || new URLSearchParams(location.search).get("q") });
}, true);

addEventListener("load", () => {
  const words = new URLSearchParams(location.search).get("find")?.toLowerCase().match(/\S+/g);
  if (!words || location.hash) return;
  const places = [...document.querySelectorAll("article :is(p, li, dt, dd, th, td, pre)")];
  const holding = (sought) => places.find((place) => sought.every((word) => place.textContent.toLowerCase().includes(word)));
  const found = holding(words) ?? holding([words[0].slice(0, 5)]); // the index also matches other endings
  found?.classList.add("found");
  found?.closest("details")?.setAttribute("open", "");
  found?.scrollIntoView({ block: "center", behavior: "instant" });
});
