// The address holds the filter, the order and the opened photo, so that Back restores all three.
openMap().then((map) => {
  const gallery = byId("gallery"), figure = byId("map-figure"), collator = new Intl.Collator("en", { numeric: true });
  const asked = () => new URLSearchParams(location.hash.slice(1));
  let listed = [], listedFor, opened = null, left = null;

  function go(changes, isNewStep = false) {
    const next = asked();
    for (const [name, value] of Object.entries(changes)) value === "" ? next.delete(name) : next.set(name, value);
    if (isNewStep) history.pushState("opened", "", `#${next}`); else history.replaceState(history.state, "", `#${next}`);
    render();
  }

  const photos = [...gallery.children].map((card) => {
    const button = card.querySelector("button"), drawn = JSON.parse(card.dataset.drawn);
    const open = () => go({ photo: card.dataset.order }, true);
    button.onclick = open;
    return { card, button, drawn, open, pin: drawn.pin, title: `${card.dataset.name}: ${card.dataset.country}`, words: button.textContent.toLowerCase() };
  });

  function list(sort, filter) {
    const key = sort.replace("-", ""), sign = sort.startsWith("-") ? -1 : 1, words = filter.toLowerCase().split(/\s+/);
    const compare = ["name", "country"].includes(key) ? collator.compare : (a, b) => a - b;
    const sorted = photos.toSorted((a, b) => sign * compare(a.card.dataset[key], b.card.dataset[key]));
    for (const photo of sorted) photo.card.hidden = !words.every((word) => photo.words.includes(word));
    if (sorted.some(({ card }, n) => gallery.children[n] !== card)) gallery.append(...sorted.map(({ card }) => card));
    listed = sorted.filter(({ card }) => !card.hidden);
    byId("sort").value = sort;
    byId("filter").value = filter;
    byId("shown").value = filter && `${listed.length} of ${photos.length} photos`;
  }

  function render() {
    const now = asked(), sort = now.get("sort") ?? "order", filter = now.get("filter") ?? "";
    const photo = photos[now.get("photo")], before = opened;
    if (listedFor !== `${sort} ${filter}`) list(sort, filter);
    listedFor = `${sort} ${filter}`;
    if (photo && !before) left = { scroll: scrollY, centre: map.leaflet.getCenter(), zoom: map.leaflet.getZoom() };
    opened = photo;
    byId("overview").hidden = Boolean(photo);
    byId("opened").hidden = !photo;
    if (photo) open(photo); else overview(before);
  }

  function open(photo) {
    const view = photo.card.querySelector("template").content.cloneNode(true), position = listed.indexOf(photo);
    view.querySelector(".frame img")?.setAttribute("src", photo.card.querySelector("img").src);  // The page holds each picture once.
    view.querySelector(".pair").append(figure);
    byId("chosen").replaceChildren(view);
    byId("position").textContent = `${position + 1} of ${listed.length}`;
    byId("previous").ariaDisabled = position < 1;
    byId("next").ariaDisabled = position === listed.length - 1;
    map.show(photo.drawn);
    scrollTo(0, 0);
    if (!document.activeElement.closest("nav")) byId("close").focus();
  }

  function overview(before) {
    if (before) byId("map-home").append(figure);
    map.show({ others: listed });
    if (!before) return;
    if (left.zoom > 1) map.leaflet.setView(left.centre, left.zoom, { animate: false });
    scrollTo(0, left.scroll);
    gallery.querySelector(".chosen")?.classList.remove("chosen");
    before.button.classList.add("chosen");
    before.button.focus({ preventScroll: left.scroll < gallery.offsetTop - innerHeight });
  }

  const close = () => (history.state ? history.back() : go({ photo: "" }));
  const step = (by) => {
    const next = listed[listed.indexOf(opened) + by];
    if (next) go({ photo: next.card.dataset.order });
  };
  byId("close").onclick = close;
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("sort").onchange = ({ target }) => go({ sort: target.value });
  byId("filter").oninput = ({ target }) => go({ filter: target.value });
  addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
    if (opened && key === "Escape") close();
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (opened && by && !altKey && !metaKey && !target.closest("#map")) step(by);
  }, true);
  addEventListener("popstate", render);
  history.scrollRestoration = "manual";
  render();
});
