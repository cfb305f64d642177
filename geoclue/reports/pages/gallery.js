
function openGallery(gallery) {
  const cards = [...gallery.children], chosen = document.getElementById("chosen");
  const entries = cards.map((card) => {
    const drawn = JSON.parse(card.dataset.drawn);
    function choose() {
      gallery.querySelector(".chosen")?.classList.remove("chosen");
      card.classList.add("chosen");
      chosen.replaceChildren(card.querySelector("template").content.cloneNode(true));
      const large = chosen.querySelector(".frame img");  // The page holds each picture once.
      if (large) large.src = card.querySelector("img").src;
      showOnMap(drawn);
      mapElement.scrollIntoView({ block: "start" });
    }
    card.querySelector("button").onclick = choose;
    return { pin: drawn.pin, choose };
  });
  showOnMap({}, entries);

  const collator = new Intl.Collator("en", { numeric: true });
  document.getElementById("sort").onchange = ({ target }) => {
    const key = target.value.replace("-", ""), sign = target.value.startsWith("-") ? -1 : 1;
    const compare = ["name", "country"].includes(key) ? collator.compare : (a, b) => a - b;
    for (const card of cards.sort((a, b) => sign * compare(a.dataset[key], b.dataset[key]))) gallery.append(card);
  };
}

if (document.getElementById("gallery")) openGallery(document.getElementById("gallery"));
