// Rounds on photos whose places are known. It shares the photo and the map with locating.
const ROUNDS = 5;

function practice(map, chooseTool) {
  let left = [], played = [], spot, picture, hints, guess, total, turn = 0;

  function offer(...ids) {
    for (const id of ["hint", "guess", "next-round", "finish", "again"]) byId(id).hidden = !ids.includes(id);
    byId("finish").hidden ||= !played.length;
  }

  function clear() {
    fill({ head: "", details: "", hints: "" });
    byId("both").hidden = true;
    complain();
    chooseTool(null);
    offer();
    return ++turn;
  }

  async function nextRound() {
    const own = clear();
    if (!left.length || played.length === total) return played.length ? finish() : complain(new Error("None of those photos can be read."));
    byId("round").textContent = `Round ${played.length + 1} of ${total}`;
    [spot, guess] = [left.pop(), null];
    try {
      [hints, picture] = [await ask("hints", { spot }), await ask("picture", { spot, chips: [] })];
    } catch (error) {
      if (!error.isOfFile) throw error;
      total = Math.min(total, played.length + left.length);
      return nextRound();
    }
    if (own !== turn) return;
    const image = made("img", { src: picture, alt: "The photo to place" }), frame = made("div", { className: "frame" }, image);
    image.onload = () => frame.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
    byId("photo").replaceChildren(frame);
    byId("both").hidden = byId("hint").disabled = false;
    byId("guess").disabled = true;
    map.shade("");
    map.show({});
    chooseTool("guess");
    offer("hint", "guess", "finish");
  }

  async function finish() {
    clear();
    byId("round").textContent = "";
    fill({ details: await ask("review", { countries: played.map((one) => one.countries), points: played.map((one) => one.points) }) });
    offer("again");
    byId("again").focus();
  }

  async function start() {
    clear();
    byId("round").textContent = "";
    const known = await ask("rounds");
    left = known.map((id) => [Math.random(), id]).sort(([a], [b]) => a - b).map(([, id]) => id);
    [played, total] = [[], Math.min(ROUNDS, left.length)];
    await nextRound();
  }

  byId("hint").onclick = () => {
    const { text, box } = hints.shift(), number = () => made("b", {}, String(byId("hints").children.length + 1));
    if (box) byId("photo").firstChild.append(placeBox(made("div", { className: "box" }, number()), box));
    byId("hints").append(made("p", { className: "clue" }, number(), text));
    byId("hint").disabled = !hints.length;
  };
  byId("guess").onclick = async () => {
    const own = turn;
    offer();
    chooseTool(null);
    const found = await ask("guess", { spot, lat: guess.lat, lon: wrapped(guess.lng) });
    if (own !== turn) return;
    played.push(found);
    fill({ details: found.result, hints: "" });
    byId("head").replaceChildren(...byId("details").querySelectorAll("h1, table"));
    showPhoto(found.photo, picture);
    map.show({ spots: found.spots });
    offer(...(played.length < total ? ["next-round"] : []), "finish");
    byId(played.length < total ? "next-round" : "finish").focus();
  };
  byId("next-round").onclick = nextRound;
  byId("finish").onclick = finish;
  byId("again").onclick = start;
  return {
    start, stop: clear,
    pick(at) {
      guess = at;
      map.show({ spots: [{ kind: "guess", name: "You", lat: at.lat, lon: at.lng }] }, true);
      byId("guess").disabled = false;
    },
  };
}
