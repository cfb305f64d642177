// The map of every page. The world is painted on tiles, which repeat past the 180th meridian, and
// each mark stands on the copy of the world that is nearest to the middle of the view.
const RADIAN = 180 / Math.PI, EARTH_KM = 6371, UNITS_A_DEGREE = 50;
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const wrapped = (lon) => lon - 360 * Math.round(lon / 360);
const percent = (p) => (p <= 0.005 ? "<1%" : p >= 0.995 ? ">99%" : `${Math.round(100 * p)}%`);
const kilometres = (km) => `${Number(km.toPrecision(2)).toLocaleString("en")} km`;

function made(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The pieces of a stored path, each with the box around it so that a tile can pass it by.
function piecesOf(text) {
  return text.split("M").slice(1).map((part) => {
    const box = [Infinity, Infinity, -Infinity, -Infinity], numbers = part.match(/-?\d+/g);
    for (let n = 0, x = 0, y = 0; n < numbers.length; n += 2) {
      x += Number(numbers[n]);
      y += Number(numbers[n + 1]);
      box[0] = Math.min(box[0], x); box[1] = Math.min(box[1], y);
      box[2] = Math.max(box[2], x); box[3] = Math.max(box[3], y);
    }
    return { text: `M${part}`, box };
  });
}

// One path of the pieces that reach into a box, without those too small to be seen.
function pathWithin(pieces, left, top, side, least = 0) {
  const path = new Path2D();
  for (const piece of pieces) {
    const [l, t, r, b] = piece.box;
    if (r >= left && l <= left + side && b >= top && t <= top + side && r - l + b - t >= least) path.addPath(piece.path ??= new Path2D(piece.text));
  }
  return path;
}

async function loadWorld() {
  const bytes = Uint8Array.from(atob(byId("world").textContent), (letter) => letter.charCodeAt(0));
  const world = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const countries = Object.entries(world.countries).map(([code, [text, name, lat, lon, size]]) => (
    { code, name, lat, lon, size, pieces: piecesOf(text) }));
  countries.sort((a, b) => b.size - a.size);
  const land = countries.flatMap(({ pieces }) => pieces);
  return { ...world, countries, land, inland: world.inland.flatMap(piecesOf), rivers: world.rivers.map(piecesOf), lakes: piecesOf(world.lakes) };
}

function paintTile(canvas, world, { prior, lit }) {
  const { x, y, z } = canvas.at, side = 360 * UNITS_A_DEGREE / 2 ** z, pixel = side / 256;
  const [left, top] = [x, y].map((n) => n * side - 180 * UNITS_A_DEGREE);
  const pen = canvas.getContext("2d"), style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const here = (pieces) => pathWithin(pieces, left, top, side, pixel);
  const stroke = (path, name, width) => Object.assign(pen, { strokeStyle: colour(name), lineWidth: width * pixel, lineJoin: "bevel" }).stroke(path);
  const fill = (path, name) => Object.assign(pen, { fillStyle: colour(name) }).fill(path, "evenodd");
  pen.reset();
  pen.scale(canvas.width / side, canvas.width / side);
  pen.translate(-left, -top);
  const land = here(world.land);
  Object.assign(pen, { fillStyle: colour("land") }).fill(land);
  pen.globalCompositeOperation = "source-atop";  // Only on land.
  for (const turn of prior ? [-1, 1, 1] : []) {
    pen.translate(turn * 360 * UNITS_A_DEGREE, 0);
    fill(prior, "prior");
  }
  if (prior) pen.translate(-360 * UNITS_A_DEGREE, 0);
  pen.globalCompositeOperation = "source-over";
  // Lines of up to one pixel are drawn several times as fast as wider ones.
  const thin = 256 / canvas.width;
  if (z >= 4) stroke(here(world.inland), "inland", 0.8 * thin);
  stroke(here(world.rivers.slice(0, z < 3 ? 0 : 2 * z - 3).flat()), "river", thin);
  fill(here(world.lakes), "sea");
  stroke(land, "border", (z < 4 ? 0.6 : 1) * thin);
  if (lit) stroke(here(world.countries.find(({ code }) => code === lit)?.pieces ?? []), "belief", 2.2);
}

// For each latitude, how far east and west a circle reaches. This holds over a pole too.
function reach({ lat, radius_km }) {
  const arc = Math.min(radius_km / EARTH_KM, Math.PI), own = lat / RADIAN, rows = [];
  const south = Math.max(own - arc, -1.484), north = Math.min(own + arc, 1.484);
  for (let step = 0; step <= 120; step++) {
    const at = south + (north - south) * (1 - Math.cos(Math.PI * step / 120)) / 2;
    const cosine = (Math.cos(arc) - Math.sin(at) * Math.sin(own)) / (Math.cos(at) * Math.cos(own));
    rows.push([at * RADIAN, Math.acos(clamp(cosine, -1, 1)) * RADIAN]);
  }
  return rows;
}

// What lies outside is dimmed: a circle that takes in a pole looks like a wave, with no clear inside.
function circleLayers(circle, lon, dimsOutside) {
  const rows = reach(circle), rings = [], edges = [];
  for (const turn of [-360, 0, 360]) {
    const sides = [1, -1].map((side) => rows.map(([lat, half]) => [lat, lon + turn + side * half]));
    rings.push([...sides[0], ...sides[1].toReversed()]);
    for (const side of sides) edges.push(side.filter((_, n) => rows.slice(Math.max(n - 1, 0), n + 2).some(([, half]) => half < 180)));
  }
  const everywhere = [[-85.1, lon - 540], [85.1, lon - 540], [85.1, lon + 540], [-85.1, lon + 540]];
  const veil = L.polygon([everywhere, ...rings], { className: "veil", stroke: false, interactive: false });
  return [...(dimsOutside ? [veil] : []), L.polyline(edges.filter((edge) => edge.length), { className: "ring", interactive: false })];
}

// Writes names in order of importance, each at the first side of its point that is still free.
function labeller(leaflet, layer) {
  const size = leaflet.getSize(), taken = [[0, 0, 52, 118]], written = new Set();
  const isFree = ([l, t, r, b]) => l >= 2 && t >= 2 && r <= size.x - 2 && b <= size.y - 26
    && taken.every((box) => l > box[2] || r < box[0] || t > box[3] || b < box[1]);
  return {
    written,
    block(at, radius) {
      const { x, y } = leaflet.latLngToContainerPoint(at);
      taken.push([x - radius, y - radius, x + radius, y + radius]);
    },
    write(at, name, kind, { gap = 0, extra = "", room = 2, mayShift = true } = {}) {
      const { x, y } = leaflet.latLngToContainerPoint(at), text = `${name} ${extra}`.trim();
      if (!name || written.has(name) || x < 0 || y < 0 || x > size.x || y > size.y) return false;
      const width = text.length * (kind === "town" || kind === "region" ? 6 : 7.6), middle = -width / 2;
      const sides = gap ? [[gap, -8], [-gap - width, -8], [middle, -gap - 16], [middle, gap]] : [[middle, -8], [middle, 10], [middle, -26]];
      const side = sides.slice(0, mayShift ? 4 : 1).find(([dx, dy]) => isFree([x + dx, y + dy, x + dx + width, y + dy + 16]));
      if (!side) return false;
      taken.push([x + side[0] - room, y + side[1] - room, x + side[0] + width + room, y + side[1] + 16 + room]);
      written.add(name);
      const html = made("span", { textContent: text });
      html.style.textAlign = side[0] === gap && gap ? "left" : side[0] === middle ? "center" : "right";
      const icon = L.divIcon({ html, className: `label ${kind}`, iconSize: [width, 16], iconAnchor: side.map((d) => -d) });
      L.marker(at, { icon, interactive: false, keyboard: false }).addTo(layer);
      return true;
    },
  };
}

// One finger and the bare wheel scroll the page, as they do everywhere else on it.
function leavePageScrolling(element) {
  const hint = byId("map-hint");
  let timer;
  const say = (text) => {
    Object.assign(hint, { hidden: false, textContent: text });
    clearTimeout(timer);
    timer = setTimeout(() => { hint.hidden = true; }, 1200);
  };
  element.parentNode.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    say("Hold Ctrl or ⌘ to zoom with the wheel");
  }, { capture: true, passive: true });
  element.addEventListener("touchmove", ({ touches }) => touches.length === 1 && say("Use two fingers to move the map"), { passive: true });
}

async function openMap() {
  const element = byId("map"), world = await loadWorld(), probe = made("canvas").getContext("2d");
  const leaflet = L.map(element, {
    maxZoom: 11, zoomSnap: 0.25, attributionControl: false, fadeAnimation: false, trackResize: false,
    dragging: !matchMedia("(pointer: coarse)").matches, maxBounds: [[-85, -1e5], [85, 1e5]], maxBoundsViscosity: 1,
  }).setView([25, 10], 1);
  const marks = L.layerGroup().addTo(leaflet), look = { prior: null, lit: null };
  let drawn = {}, named = [], litKey = null, moreTowns = [], written = new Set();

  const Tiles = L.GridLayer.extend({
    createTile(at) {
      const side = 256 * clamp(devicePixelRatio, 1.25, 2), canvas = made("canvas", { width: side, height: side, at });
      paintTile(canvas, world, look);
      return canvas;
    },
  });
  new Tiles({ keepBuffer: 0 }).addTo(leaflet);
  const repaint = () => element.querySelectorAll("canvas").forEach((canvas) => paintTile(canvas, world, look));
  const near = (lat, lon) => L.latLng(lat, leaflet.getCenter().lng + wrapped(lon - leaflet.getCenter().lng));
  const dot = (at, radius, className) => L.circleMarker(at, { radius, className, interactive: false }).addTo(marks);
  const symbol = (at, className, options = {}) => L.marker(at, {
    icon: L.divIcon({ className: `mark ${className}`, iconSize: [16, 16] }), interactive: false, keyboard: false, zIndexOffset: 900, ...options,
  }).addTo(marks);

  function countryAt({ lat, lng }) {
    const x = wrapped(lng) * UNITS_A_DEGREE, y = -Math.asinh(Math.tan(lat / RADIAN)) * RADIAN * UNITS_A_DEGREE;
    return world.countries.findLast(({ pieces }) => probe.isPointInPath(pathWithin(pieces, x, y, 0), x, y, "evenodd"));
  }

  // Photos whose pins would touch are one marker, which counts them and opens a list.
  function drawOthers(names) {
    const groups = [], view = leaflet.getBounds().pad(0.1);
    for (const other of drawn.others ?? []) {
      const at = near(other.pin.lat, other.pin.lon), point = leaflet.latLngToContainerPoint(at);
      const group = groups.find((one) => one.point.distanceTo(point) < 32);
      if (group) group.members.push(other); else if (view.contains(at)) groups.push({ at, point, members: [other] });
    }
    for (const { at, members } of groups) {
      const many = members.length > 1, side = many ? 26 : 14, title = many ? `${members.length} photos` : members[0].title;
      const icon = L.divIcon({ className: "mark photos", iconSize: [side, side], html: many ? String(members.length) : "" });
      const open = () => {
        if (!many) return members[0].open();
        const list = made("div", { className: "pick" }, ...members.map((one) => made("button", { className: "link", onclick: one.open }, one.title)));
        L.popup({ maxHeight: 220, minWidth: 200 }).setLatLng(at).setContent(list).openOn(leaflet);
        list.firstChild.focus({ preventScroll: true });
      };
      L.marker(at, { icon, title, zIndexOffset: 900 }).addTo(marks).on("click keypress", open);
      names.block(at, side / 2);
    }
  }

  function draw() {
    marks.clearLayers();
    const { pin, own, dots = [], claims = [], spots = [] } = drawn, names = labeller(leaflet, marks);
    const degree = 256 * 2 ** leaflet.getZoom() / 360, size = leaflet.getSize(), view = leaflet.getBounds();
    named = [];
    if (pin) for (const layer of circleLayers(pin, near(pin.lat, pin.lon).lng, true)) layer.addTo(marks);
    for (const [lat, lon, weight, name] of dots.filter(([lat, lon]) => view.contains(near(lat, lon)))) {
      dot(near(lat, lon), Math.max(1.3, Math.min(size.x / 36, 14) * Math.sqrt(weight / dots[0][2])), "dot");
      const text = drawn.counts ? `${weight} photos` : `Around ${name.replace(/^(near|rural) /, "")}: ${percent(weight)}`;
      named.push({ at: near(lat, lon), text });
    }
    drawOthers(names);
    const isTown = ["town", "sight"].includes(pin?.level);
    const symbols = [
      ...claims.map((claim) => ({ ...claim, kind: "claim", extra: claim.holds_pin ? "(claim)" : `(claim, ${kilometres(claim.km_from_pin)} away)` })),
      ...(pin ? [{ ...pin, kind: "pin", name: isTown ? pin.name : "Best guess" }] : []),
      ...(own ? [{ lat: own[0], lon: own[1], kind: "own", name: "In the file" }] : []),
      ...spots,
    ];
    for (const { lat, lon, kind } of symbols) {
      symbol(near(lat, lon), kind);
      names.block(near(lat, lon), 7);
    }
    for (const { lat, lon, kind, name, extra } of symbols) {
      names.write(near(lat, lon), name, `${kind}-name`, { gap: 11, extra }) || names.write(near(lat, lon), name, `${kind}-name`, { gap: 11 });
    }
    const towns = [...world.towns, ...moreTowns, ...(drawn.towns ?? [])];
    const under = pin && degree > 3 && towns.find(([, lat, lon]) => Math.hypot(lat - pin.lat, wrapped(lon - pin.lon)) * degree < 10);
    if (under) names.write(near(pin.lat, pin.lon), under[0], "town", { gap: 12 });  // A pin must not hide its own town.
    const share = (country) => drawn.countries?.[country.code] ?? 0;
    const writeCountries = (areLikely) => {
      for (const country of world.countries.filter((one) => share(one) >= 0.02 === areLikely).sort((a, b) => share(b) - share(a))) {
        const at = near(country.lat, country.lon);
        if (areLikely) names.write(at, country.name, "country likely", { extra: percent(share(country)), gap: country.size * degree < 40 ? 12 : 0 });
        else if (country.size * degree > 3.2 * country.name.length) names.write(at, country.name, "country", { room: 3, mayShift: country.size * degree > 70 });
      }
    };
    if (degree < 8) writeCountries(true);  // From afar, countries tell more than towns.
    const ranked = (drawn.marks ?? []).toSorted((a, b) => (b[0] === litKey) - (a[0] === litKey));
    for (const [key, name, lat, lon, own] of ranked.filter(([key]) => key.startsWith("place") || key === litKey)) {
      const at = near(lat, lon);
      dot(at, key === litKey ? 9 : 3, key === litKey ? "lit" : "ranked");
      if (degree > 2.5 || own > 0.05 || key === litKey) names.write(at, name, "ranked", { gap: 11, extra: percent(own) });
      named.push({ at, key, text: `${name}: ${percent(own)}`, pull: 6 });
    }
    writeCountries(true);
    writeCountries(false);
    const write = (rows, kind, until) => {
      for (const [name, lat, lon, extent = Infinity] of rows) {
        const at = near(lat, lon);
        if (names.written.size > until || extent * degree < 60 || !view.contains(at)) continue;
        const isWritten = kind === "region" ? names.write(at, name, kind) : [5, 12].some((gap) => names.write(at, name, kind, { gap, room: 7 }));
        if (isWritten && kind === "town") named.push({ at, text: name, dot: dot(at, 1.8, "town") });
      }
    };
    const room = size.x * size.y / 7000;
    if (degree > 3) write(towns, "town", 0.5 * room);
    if (degree > 9) write(world.regions, "region", 0.8 * room);
    if (degree > 3) write(towns, "town", 1.1 * room);
    written = names.written;
    describe();
  }

  // Names what is at the pointer, or else in the middle of the view.
  function describe(pointed) {
    const at = pointed ?? leaflet.getCenter(), point = leaflet.latLngToContainerPoint(at), country = countryAt(at);
    const apart = (one) => leaflet.latLngToContainerPoint(one.at).distanceTo(point) - (one.pull ?? 0);
    const closest = pointed && named.filter((one) => apart(one) < 12).sort((a, b) => apart(a) - apart(b))[0];
    const share = country && drawn.countries ? `: ${percent(drawn.countries[country.code] ?? 0)}` : "";
    const parts = [closest?.text, country ? country.name + share : "At sea"];
    if (!closest && leaflet.getZoom() > 5) {
      const km = ([, lat, lon]) => leaflet.distance(at, [lat, lon]) / 1000;
      const town = [...world.towns, ...moreTowns, ...(drawn.towns ?? [])].reduce((a, b) => (km(a) < km(b) ? a : b));
      parts.push(`${kilometres(Math.max(km(town), 1))} from ${town[0]}`);
    }
    byId("pointed").textContent = (pointed ? "" : "In the middle: ") + parts.filter(Boolean).join(" · ");
    byId("pointed").hidden = !pointed && (leaflet.getZoom() < 5 || written.has(country?.name));
    const keys = pointed ? [closest?.key, `country:${country?.code}`] : [];
    for (const row of document.querySelectorAll("[data-mark]")) row.classList.toggle("lit", keys.includes(row.dataset.mark));
  }

  function light(key) {
    if (key === litKey) return;
    litKey = key;
    const lit = key?.startsWith("country:") ? key.slice(8) : null, isNew = lit !== look.lit;
    look.lit = lit;
    if (isNew) repaint();
    draw();
  }

  function frame(points, maxZoom = 8.5) {
    if (!points.length) return leaflet.setView([25, 10], 0, { animate: false });
    // The view starts after the widest gap between the points, wherever round the world that is.
    const lons = points.map(([, lon]) => wrapped(lon)).sort((a, b) => a - b);
    const gaps = lons.map((lon, n) => lon - (lons[n - 1] ?? lons.at(-1) - 360));
    const west = lons[gaps.indexOf(Math.max(...gaps))];
    const bounds = points.map(([lat, lon]) => [clamp(lat, -62, 78), west + (wrapped(lon) - west + 720.000001) % 360]);
    if (bounds.length === 1) return leaflet.setView(bounds[0], maxZoom, { animate: false });
    leaflet.fitBounds(bounds, { maxZoom, paddingTopLeft: [56, 24], paddingBottomRight: [28, 28], animate: false });
  }

  function frameAll() {
    const { pin, own, claims = [], spots = [], others = [], dots = [] } = drawn;
    const points = [...claims, ...spots, ...others.map((one) => one.pin)].map(({ lat, lon }) => [lat, lon]);
    if (pin) points.push([pin.lat, pin.lon], ...reach(pin).flatMap(([lat, half]) => [-1, 1].map((side) => [lat, pin.lon + side * Math.min(half, 170)])));
    frame([...points, ...(own ? [own] : []), ...(pin ? [] : dots)]);
  }

  function goTo(key) {
    const country = world.countries.find(({ code }) => key === `country:${code}`), mark = drawn.marks?.find(([own]) => own === key);
    if (country) frame([-1, 1].map((side) => [country.lat + side * 0.8 * country.size, country.lon + side * 0.9 * country.size]), 8);
    else if (mark) frame([mark.slice(2, 4)], key.startsWith("place") ? 8.5 : 6);
    element.scrollIntoView({ block: "nearest" });
  }

  function showLegend() {
    const has = { ...drawn, radius: drawn.pin, prior: look.prior };
    for (const key of byId("legend")?.children ?? []) key.hidden = !has[key.dataset.key] || has[key.dataset.key].length === 0;
  }

  function resize() {
    if (!element.clientWidth) return;
    leaflet.invalidateSize({ animate: false });
    leaflet.options.minZoom = Math.max(0, Math.log2(element.clientWidth / 256) - 0.1);
  }

  const whole = L.control({ position: "topleft" });
  whole.onAdd = () => {
    const button = made("button", { className: "fit", title: "Show all marks", ariaLabel: "Show all marks", onclick: frameAll }, "⤢");
    L.DomEvent.disableClickPropagation(button);
    return button;
  };
  whole.addTo(leaflet);
  L.control.scale({ imperial: false, position: "bottomright" }).addTo(leaflet);
  leaflet.on("moveend", draw).on("mousemove click", ({ latlng }) => describe(latlng)).on("mouseout", () => describe());
  const keyOf = ({ target }) => target.closest?.("[data-mark]")?.dataset.mark ?? null;
  for (const name of ["mouseover", "focusin"]) document.addEventListener(name, (event) => light(keyOf(event)));
  document.addEventListener("click", (event) => keyOf(event) && goTo(keyOf(event)));
  for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).addEventListener("change", repaint);
  new ResizeObserver(resize).observe(element);
  leavePageScrolling(element);
  element.leaflet = leaflet;

  const map = {
    leaflet, countryAt,
    show(next, keepsView = false) {
      drawn = next;
      leaflet.closePopup();
      resize();
      if (keepsView) draw(); else frameAll();
      showLegend();
    },
    shade(path) {
      if (!path && !look.prior) return;
      look.prior = path ? new Path2D(path) : null;
      repaint();
      showLegend();
    },
    addTowns(towns) {
      moreTowns = towns;
      draw();
    },
  };
  map.shade(element.dataset.prior);
  return map;
}
