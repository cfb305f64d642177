"use strict";
// A Mercator map in degrees of longitude, y downwards. The world is drawn three times side by
// side, and each mark on the copy nearest the centre, so the 180th meridian is no edge.
function openMap(svg) {
  const RADIAN = 180 / Math.PI, EARTH_KM = 6371, UNITS_A_DEGREE = 100;
  const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
  const yOf = (lat) => -Math.asinh(Math.tan(clamp(lat, -84, 84) / RADIAN)) * RADIAN;
  const latOf = (y) => Math.atan(Math.sinh(-y / RADIAN)) * RADIAN;
  const wrapped = (lon) => lon - 360 * Math.round(lon / 360);
  const marks = document.getElementById("marks"), worldTowns = JSON.parse(svg.dataset.towns);
  const view = { x: 0, y: 0, scale: 1 };
  let drawn = JSON.parse(svg.dataset.drawn), others = [], width, height, waiting = false;

  const at = (lat, lon) => [
    width / 2 + wrapped(lon - view.x) * view.scale, height / 2 + (yOf(lat) - view.y) * view.scale,
  ];
  const isShown = ([x, y]) => x > -30 && x < width + 30 && y > -30 && y < height + 30;

  function add(tag, attributes, text) {
    const node = document.createElementNS(svg.namespaceURI, tag);
    for (const name in attributes) node.setAttribute(name, attributes[name]);
    if (text) node.textContent = text;
    return marks.appendChild(node);
  }

  // For each latitude, how far east and west the radius reaches. This holds over a pole too.
  function reach(pin) {
    const arc = pin.radius_km / EARTH_KM, own = pin.lat / RADIAN, rows = [];
    const south = Math.max(own - arc, -1.56), north = Math.min(own + arc, 1.56);
    for (let step = 0; step <= 120; step++) {
      const lat = south + (north - south) * (1 - Math.cos(Math.PI * step / 120)) / 2;
      const cosine = (Math.cos(arc) - Math.sin(lat) * Math.sin(own)) / (Math.cos(lat) * Math.cos(own));
      rows.push([lat * RADIAN, Math.acos(clamp(cosine, -1, 1)) * RADIAN]);
    }
    return rows;
  }

  function drawRadius(pin) {
    const rows = reach(pin), centre = at(pin.lat, pin.lon)[0];
    for (const turn of [-360, 0, 360]) {
      const point = (side, [lat, half]) => `${centre + (turn + side * half) * view.scale} ${at(lat, 0)[1]}`;
      const east = rows.map((row) => point(1, row)), west = rows.map((row) => point(-1, row));
      add("path", { class: "disc", d: `M${east.join("L")}L${west.slice().reverse().join("L")}z` });
      const isEdge = rows.map(([, half], n) => Math.min(half, (rows[n - 1] ?? [0, 180])[1]) < 180 && n > 0);
      const line = (points) => points.map((p, n) => (isEdge[n] ? "L" : "M") + p).join("");
      add("path", { class: "ring", d: line(east) + line(west) });
    }
  }

  function drawNames(pin) {
    const taken = [];
    const claim = (x, y, long) => {
      const isFree = taken.every(([a, b, c]) => x > a + c + 14 || a > x + long + 14 || Math.abs(y - b) > 24);
      return isFree && taken.push([x, y, long]);
    };
    if (pin) {
      const [x, y] = at(pin.lat, pin.lon);
      claim(x - 4 * pin.name.length, y - 12, 8 * pin.name.length);
      taken.push([x - 6, y, 12]);
    }
    for (const [name, lat, lon] of [...worldTowns, ...(drawn.towns ?? [])]) {
      const [x, y] = at(lat, lon), long = 6 * name.length;
      if (taken.length > width * height / 12000) break;
      if (x < 0 || x + long > width || y < 10 || y > height - 6 || name === pin?.name) continue;
      if (!claim(x, y, long)) continue;
      add("circle", { class: "town", cx: x, cy: y, r: 1.6 });
      add("text", { x: x + 4, y: y + 4 }, name);
    }
  }

  function draw() {
    waiting = false;
    ({ width, height } = svg.getBoundingClientRect());
    view.scale = clamp(view.scale, width / 360, 1500);
    const room = Math.max(0, yOf(-84) - height / 2 / view.scale);
    view.x = wrapped(view.x);
    view.y = clamp(view.y, -room, room);
    document.getElementById("world").setAttribute("transform",
      `translate(${width / 2 - view.x * view.scale} ${height / 2 - view.y * view.scale}) scale(${view.scale / UNITS_A_DEGREE})`);
    marks.replaceChildren();
    const { pin, own, dots = [] } = drawn;
    if (pin) drawRadius(pin);
    for (const [lat, lon, weight] of dots) {
      const [cx, cy] = at(lat, lon), r = Math.min(width / 36, 14) * Math.sqrt(weight / dots[0][2]);
      if (isShown([cx, cy])) add("circle", { class: "dot", cx, cy, r: Math.max(r, 1.2) });
    }
    for (const other of others) {
      const [cx, cy] = at(other.pin.lat, other.pin.lon);
      const opacity = clamp(1.3 - Math.log10(other.pin.radius_km) / 3.6, 0.25, 1) * (pin ? 0.5 : 1);
      if (isShown([cx, cy])) add("circle", { class: "other", cx, cy, r: 5, opacity }).choose = other.choose;
    }
    if (view.scale > 3.5) drawNames(pin);
    if (own) {
      const [x, y] = at(...own);
      add("rect", { class: "own", x: x - 5, y: y - 5, width: 10, height: 10 });
    }
    if (pin) {
      const [cx, cy] = at(pin.lat, pin.lon);
      add("circle", { id: "pin", class: "pin", cx, cy, r: 7 });
      add("text", { class: "name", x: cx, y: cy - 13, "text-anchor": "middle" }, pin.name);
    }
    const kmAPixel = EARTH_KM / RADIAN * Math.cos(latOf(view.y) / RADIAN) / view.scale;
    const km = Number((80 * kmAPixel).toPrecision(1)), scale = document.getElementById("scale");
    scale.style.width = `${km / kmAPixel}px`;
    scale.textContent = `${km.toLocaleString("en")} km`;
  }

  function redraw() {
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }

  function frame(points, around) {
    ({ width, height } = svg.getBoundingClientRect());
    const xs = points.map(([, lon]) => wrapped(lon - around)).sort((a, b) => a - b);
    const ys = points.map(([lat]) => yOf(clamp(lat, -62, 76))).sort((a, b) => a - b);
    Object.assign(view, {
      x: around + (xs[0] + xs.at(-1)) / 2, y: (ys[0] + ys.at(-1)) / 2,
      scale: 0.8 * Math.min(width / (xs.at(-1) - xs[0]), height / (ys.at(-1) - ys[0]), 160),
    });
  }

  function show(chosen, all = others) {
    [drawn, others] = [chosen, all];
    const { pin, own } = drawn;
    if (pin) {
      const sides = reach(pin).flatMap(([lat, half]) => [-1, 1].map((side) => [lat, pin.lon + side * Math.min(half, 179)]));
      frame(own ? [...sides, own] : sides, pin.lon);
      if (Math.abs(yOf(pin.lat) - view.y) * view.scale > height * 0.42) view.y = yOf(pin.lat);
    } else {
      const points = drawn.dots ?? others.map((other) => [other.pin.lat, other.pin.lon]);
      const isPacific = points.every(([, lon]) => Math.abs(lon) > 100);
      if (points.length) frame(points, isPacific ? 180 : 0);
    }
    draw();
  }

  function zoom(factor, x = width / 2, y = height / 2) {
    const scale = clamp(view.scale * factor, width / 360, 1500), change = 1 / view.scale - 1 / scale;
    Object.assign(view, { x: view.x + (x - width / 2) * change, y: view.y + (y - height / 2) * change, scale });
    redraw();
  }

  function move(across, down) {
    view.x -= across / view.scale;
    view.y -= down / view.scale;
    redraw();
  }

  const fingers = new Map();
  const spread = () => {
    const [a, b] = fingers.values();
    return b ? Math.hypot(a.x - b.x, a.y - b.y) : 1;
  };
  svg.addEventListener("pointerdown", (event) => {
    if (event.target.choose) return event.target.choose();
    fingers.set(event.pointerId, event);
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    const last = fingers.get(event.pointerId), before = spread();
    if (!last) return;
    fingers.set(event.pointerId, event);
    move((event.x - last.x) / fingers.size, (event.y - last.y) / fingers.size);
    zoom(spread() / before);
  });
  for (const name of ["pointerup", "pointercancel"]) svg.addEventListener(name, (event) => fingers.delete(event.pointerId));
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const box = svg.getBoundingClientRect();
    zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 300), event.x - box.x, event.y - box.y);
  }, { passive: false });
  svg.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (step) move(...step); else if (factor) zoom(factor); else return;
    event.preventDefault();
  });
  document.getElementById("zoom-in").onclick = () => zoom(2);
  document.getElementById("zoom-out").onclick = () => zoom(0.5);
  document.getElementById("zoom-world").onclick = () => { view.y = -25; view.scale = 0; draw(); };
  new ResizeObserver(draw).observe(svg);
  show(drawn);
  return show;
}

const mapElement = document.getElementById("map");
const showOnMap = mapElement && openMap(mapElement);
