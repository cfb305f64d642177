// The list of photos, and the chips of the chosen one. A chip is an option's name and its text.
const CHIP_WORDS = { claim: "Claim: ", why_not: "Why not ", crop: "Only the crop ", without: "Without " };
const ONLY_ONE = ["crop", "why_not"], RIVALS = { claim: "why_not", why_not: "claim" };
const NO_PHOTO = /(^|\/)\.|\.(csv|txt|json|xmp|xml|md|db|ini|aae|html?|pdf)$/i;

openMap().then(async (map) => {
  const spots = [], kept = JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}");
  let chosen = null, turn = 0, picture = {}, shaded = "", isPractising = false, isReading = false;
  const chooseTool = mapTools(map, (kind, value, how) => (kind === "guess" ? game.pick(value) : addChip(kind, value, how)));
  const game = practice(map, chooseTool);
  const same = (one, other) => String(one) === String(other);
  const ofKinds = (chips, ...kinds) => chips.filter(([kind]) => kinds.includes(kind));
  const keep = () => sessionStorage.setItem(location.pathname, JSON.stringify({
    notes: byId("notes").value, chips: Object.fromEntries(spots.map(({ id, chips }) => [id, chips])),
  }));

  function layOut() {
    const isShown = !isPractising && Boolean(chosen?.isAnswered), ticked = spots.filter((spot) => spot.tick.checked);
    const hidden = {
      welcome: spots.length, strip: spots.length < 2, knowledge: !isShown, more: !isShown, "save-all": spots.length < 2,
      locating: isPractising, practising: !isPractising, group: isPractising || ticked.length < 2,
      ...(isPractising ? {} : { both: !isShown }),
    };
    for (const [id, isHidden] of Object.entries(hidden)) byId(id).hidden = Boolean(isHidden);
    for (const tools of document.querySelectorAll(".tools")) tools.hidden = isPractising;
    for (const spot of spots) spot.button.classList.toggle("chosen", spot === chosen);
    byId("group").textContent = `Judge these ${ticked.length} as one spot`;
    byId("to-locate").ariaPressed = !isPractising;
    byId("to-practise").ariaPressed = isPractising;
  }

  function drawChips(understood = chosen.understood) {
    const focused = [...byId("chips").children].indexOf(document.activeElement), has = (chip) => chosen.chips.some((own) => same(own, chip));
    chosen.understood = understood;
    byId("chips").replaceChildren(...chosen.chips.map(([kind, text]) => made("button", {
      className: "chip", title: "Take this back", onclick: () => removeChip([kind, text]),
    }, (CHIP_WORDS[kind] ?? "") + (understood[text] ?? text))));
    if (focused >= 0) (byId("chips").children[focused] ?? byId("told")).focus();
    for (const box of document.querySelectorAll("input[data-prior]")) box.checked = has(["prior", box.dataset.prior]);
    for (const box of document.querySelectorAll("input[data-source]")) box.checked = !has(["without", box.dataset.source]);
  }

  function fail(spot, { message }) {
    spot.summary.replaceChildren(made("span", { className: "unlikely" }, message.replace(`${spot.name}: `, "")));
    spot.problem = message;
    if (spot !== chosen || isPractising) return;
    byId("head").replaceChildren(made("h1", {}, "This file cannot be used"), made("p", { className: "warning" }, message),
      made("button", { onclick: closeChosen }, "Close it"));
    fill({ details: "" });
    spot.isAnswered = false;
    layOut();
  }

  // Chips that the server refuses are not kept, so the answer that is shown always fits the chips.
  async function answer(chips, { keepsView = false } = {}) {
    const spot = chosen, own = ++turn, crop = ofKinds(chips, "crop"), key = String([spot.id, crop]);
    spot.asked = chips;
    document.body.classList.add("is-busy");
    try {
      const found = await ask("answer", { spot: spot.id, chips });
      if (picture.key !== key) picture = { key, src: await ask("picture", { spot: spot.id, chips: crop }) };
      if (own !== turn) return false;
      Object.assign(spot, { chips, isAnswered: true });
      complain();
      fill({ head: found.head, details: found.details });
      spot.summary.innerHTML = found.summary;
      showPhoto(found.photo, picture.src);
      byId("command").textContent = found.command;
      drawChips(found.understood);
      layOut();
      map.show(found.drawn, keepsView);
      keep();
      shade(ofKinds(chips, "prior", "exclude"));
      return true;
    } catch (error) {
      spot.asked = spot.chips;
      if (error.isOfFile && !spot.isAnswered) fail(spot, error);
      else if (own === turn) {
        complain(error);
        drawChips();
      }
      return false;
    } finally {
      if (own === turn) document.body.classList.remove("is-busy");
    }
  }

  async function shade(chips) {
    if (shaded === String(chips)) return;
    shaded = String(chips);
    const path = chips.length ? await ask("shade", { chips }) : "";
    if (shaded === String(chips)) map.shade(path);
  }

  function addChip(kind, text, how) {
    const others = chosen.asked.filter((chip) => !same(chip, [kind, text]) && chip[0] !== RIVALS[kind] && !(chip[0] === kind && ONLY_ONE.includes(kind)));
    return answer([...others, [kind, text]], how);
  }

  const removeChip = (chip) => answer(chosen.asked.filter((own) => !same(own, chip)));

  function choose(spot) {
    chosen = spot;
    turn++;
    complain();
    chooseTool(null);
    fill({ head: "", details: "" });
    if (spot) spot.isAnswered = false;
    layOut();
    if (spot?.problem) return fail(spot, { message: spot.problem });
    if (!spot) return;
    byId("head").append(made("h1", {}, `Reading ${spot.name}…`));
    return answer(spot.chips);
  }

  // One at a time, so that the photo that the user chooses never waits behind a folder.
  async function readCards() {
    if (isReading) return;
    isReading = true;
    for (let spot; (spot = spots.find((one) => !one.image.src && !one.problem));) {
      await ask("card", { spot: spot.id, chips: spot.chips }).then((card) => {
        spot.image.src = card.picture;
        if (!spot.isAnswered) spot.summary.innerHTML = card.summary;
      }, (error) => fail(spot, error));
    }
    isReading = false;
  }

  function addSpot({ id, name, problem }) {
    const chips = kept.chips?.[id] ?? [], image = made("img", { alt: "" }), summary = made("div", {}, "Waiting…");
    const button = made("button", { className: "card", title: name, onclick: () => choose(spot) }, image, summary, made("span", { className: "small" }, name));
    const tick = made("input", { type: "checkbox", ariaLabel: `Group ${name} with others`, title: "Tick views of one spot to group them", onchange: layOut });
    const spot = { id, name, chips, asked: chips, understood: {}, image, summary, button, tick, card: made("li", {}, button, tick) };
    spots.push(spot);
    byId("strip").append(spot.card);
    if (problem) fail(spot, { message: problem });
    return spot;
  }

  async function closeChosen() {
    const spot = chosen, position = spots.indexOf(spot);
    spots.splice(position, 1);
    spot.card.remove();
    choose(spots[position] ?? spots.at(-1) ?? null);
    if (spot.id !== undefined) await ask("remove", { spot: spot.id });
  }

  async function upload(files) {
    const most = Number(document.querySelector("main").dataset.mostBytes);
    if (isPractising) locate();
    for (const [number, file] of files.entries()) {
      const found = file.size > most
        ? { name: file.name, problem: `It is over the limit of ${most / 1e6} MB. Name it instead: geoclue serve FILE` }
        : await post(`upload?name=${encodeURIComponent(file.name)}`, file);
      const spot = addSpot(found);
      if (!number) await choose(spot);
      layOut();
      readCards();
    }
  }

  async function filesIn(entry, isNamed = true) {
    if (!isNamed && NO_PHOTO.test(entry.name)) return [];
    if (entry.isFile) return [await new Promise((done, failed) => entry.file(done, failed))];
    const reader = entry.createReader(), inside = [];
    for (let some; (some = await new Promise((done, failed) => reader.readEntries(done, failed))).length;) inside.push(...some);
    inside.sort((a, b) => a.name.localeCompare(b.name));
    return (await Promise.all(inside.map((one) => filesIn(one, false)))).flat();
  }

  async function save(which) {
    const chosenSpots = which.filter(({ id }) => id !== undefined).map(({ id, chips }) => [id, chips]);
    const { name, text } = await ask("save", { spots: chosenSpots, form: byId("form").value, notes: byId("notes").value });
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    made("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  function locate() {
    game.stop();
    [isPractising, shaded] = [false, null];
    choose(chosen);
  }

  cropTool((box) => {
    // The picture that is shown may be a crop already.
    const [, outer = "0,0,100%,100%"] = ofKinds(chosen.chips, "crop")[0] ?? [];
    if (!outer.includes("%")) return complain(new Error("Take the typed crop back first."));
    const edges = outer.split(",").map(parseFloat), within = (share, n) => edges[n % 2] + share * (edges[n % 2 + 2] - edges[n % 2]);
    addChip("crop", box.map((share, n) => `${Math.round(within(share, n))}%`).join(","));
  });
  byId("tell").onsubmit = async (event) => {
    event.preventDefault();
    const typed = byId("told").value;
    if (await addChip(byId("kind").value, typed.trim()) && byId("told").value === typed) byId("told").value = "";
  };
  byId("told").oninput = async ({ target }) => {
    const typed = target.value, kind = byId("kind").value;
    const found = kind === "crop" ? [] : await ask("suggest", { typed, only_places: kind in RIVALS });
    // A browser offers only what holds the typed text, which an accent or an old name would hide.
    const option = (value) => made("option", { value, label: value.toLowerCase().includes(typed.toLowerCase()) ? "" : typed });
    if (target.value === typed) byId("suggestions").replaceChildren(...found.map(option));
  };
  byId("kind").onchange = () => { byId("told").placeholder = byId("kind").selectedOptions[0].dataset.example; };
  document.addEventListener("change", ({ target }) => {
    const { prior, source } = target.dataset;
    if (prior) target.checked ? addChip("prior", prior) : removeChip(["prior", prior]);
    if (source) target.checked ? removeChip(["without", source]) : addChip("without", source);
  });
  for (const picker of [byId("pick-files"), byId("pick-folder")]) {
    picker.onchange = () => {
      upload([...picker.files].filter((file) => !NO_PHOTO.test(file.webkitRelativePath)));
      picker.value = "";
    };
  }
  addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && upload([...clipboardData.files]));
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("is-dropping", name === "dragover");
    });
  }
  addEventListener("drop", async ({ dataTransfer }) => {
    const items = [...dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    if (items.length) upload((await Promise.all(items.map(([entry, file]) => (entry ? filesIn(entry) : [file])))).flat());
  });
  map.leaflet.on("moveend", async () => {
    const { lat, lng } = map.leaflet.getCenter(), km = map.leaflet.getBounds().getNorthEast().distanceTo([lat, lng]) / 1000;
    if (km < 900) map.addTowns(await ask("towns", { lat, lon: lng, km: Math.max(km, 60) }));
  });
  byId("group").onclick = async () => {
    const ticked = spots.filter((spot) => spot.tick.checked && !spot.problem);
    const spot = addSpot(await ask("group", { spots: ticked.map(({ id }) => id) }));
    for (const { tick } of spots) tick.checked = false;
    spot.button.focus();
    await choose(spot);
    readCards();
  };
  byId("to-practise").onclick = () => {
    turn++;
    isPractising = true;
    layOut();
    game.start();
  };
  byId("to-locate").onclick = locate;
  byId("pick").onclick = () => byId("pick-files").click();
  byId("remove").onclick = closeChosen;
  byId("save").onclick = () => save([chosen]);
  byId("save-all").onclick = () => save(spots);
  byId("copy").onclick = async ({ target }) => {
    await navigator.clipboard.writeText(byId("command").textContent);
    const label = target.dataset.label ??= target.textContent;
    target.textContent = "Copied";
    setTimeout(() => { target.textContent = label; }, 1500);
  };
  Object.assign(byId("notes"), { value: kept.notes ?? "", oninput: keep });
  byId("kind").onchange();
  (await ask("spots")).forEach(addSpot);
  await choose(spots[0] ?? null);
  readCards();
});
