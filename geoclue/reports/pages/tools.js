// Drawing on the map and on the photo. Each tool ends by giving a chip, or a guess.
const HOW = {
  circle: "Click the middle of the circle, and then its edge.",
  area: "Click each corner, and then the first one again.",
  exclude: "Click each country that it cannot be.",
  claim: "Click the spot that is claimed.",
  guess: "Click where you think it is.",
};

function mapTools(map, give) {
  const { leaflet } = map, sketch = L.layerGroup().addTo(leaflet), element = leaflet.getContainer();
  const written = ({ lat, lng }, between = ",") => `${lat.toFixed(3)}${between}${wrapped(lng).toFixed(3)}`;
  const radiusTo = (at) => Math.max(1, Number((corners[0].distanceTo(at) / 1000).toPrecision(2)));
  let tool = null, corners = [];

  function choose(next) {
    [tool, corners] = [next, []];
    sketch.clearLayers();
    element.classList.toggle("is-picking", Boolean(tool));
    leaflet.doubleClickZoom[tool ? "disable" : "enable"]();
    byId("how").textContent = tool ? `${HOW[tool]} By keyboard, Enter clicks the middle of the map.` : "";
    for (const button of document.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  }

  function preview(at) {
    sketch.clearLayers();
    if (!corners.length) return;
    const shapes = tool === "circle"
      ? circleLayers({ lat: corners[0].lat, radius_km: radiusTo(at) }, corners[0].lng, false)
      : [L.polygon([...corners, at], { className: "sketch", interactive: false })];
    for (const shape of [...shapes, L.circleMarker(corners[0], { radius: 6, className: "sketch", interactive: false })]) shape.addTo(sketch);
  }

  function click(at) {
    const isAt = (corner) => leaflet.latLngToContainerPoint(corner).distanceTo(leaflet.latLngToContainerPoint(at)) < 12;
    const finish = (kind, text) => {
      choose(null);
      give(kind, text);
    };
    if (tool === "guess") return give("guess", at);
    if (tool === "exclude") return map.countryAt(at) && give("exclude", map.countryAt(at).name, { keepsView: true });
    if (tool === "claim") return finish("claim", written(at, ", "));
    if (tool === "circle" && corners.length) return finish("prior", `near:${written(corners[0])},${radiusTo(at)}km`);
    if (corners.length > 2 && (isAt(corners[0]) || isAt(corners.at(-1)))) return finish("prior", `area:${corners.map((one) => written(one)).join(" ")}`);
    if (tool && !corners.some(isAt)) corners.push(at);
    preview(at);
  }

  leaflet.on("click", ({ latlng }) => click(latlng)).on("mousemove", ({ latlng }) => preview(latlng)).on("moveend", () => preview(leaflet.getCenter()));
  element.addEventListener("keydown", ({ key, target }) => key === "Enter" && target === element && click(leaflet.getCenter()));
  addEventListener("keydown", ({ key }) => key === "Escape" && tool !== "guess" && choose(null), true);
  for (const button of document.querySelectorAll("[data-tool]")) {
    button.onclick = ({ detail }) => {
      choose(tool === button.dataset.tool ? null : button.dataset.tool);
      if (!detail && tool) element.focus();  // It was pressed by keyboard.
    };
  }
  return choose;
}

// Gives the dragged box as shares of the picture that is shown.
function cropTool(give) {
  const holder = byId("photo"), button = byId("crop");
  const choose = (isOn) => {
    button.ariaPressed = isOn;
    holder.classList.toggle("is-cropping", isOn);
  };
  button.onclick = () => choose(button.ariaPressed !== "true");
  holder.onpointerdown = (start) => {
    const frame = start.target.closest(".is-cropping .frame");
    if (!frame) return;
    const { x, y, width, height } = frame.getBoundingClientRect(), drawn = frame.appendChild(made("div", { className: "box" }));
    const boxTo = (end) => {
      const xs = [start, end].map((at) => clamp((at.clientX - x) / width, 0, 1)), ys = [start, end].map((at) => clamp((at.clientY - y) / height, 0, 1));
      return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    };
    frame.setPointerCapture(start.pointerId);
    frame.onpointermove = (event) => placeBox(drawn, boxTo(event));
    frame.onpointerup = (event) => {
      const box = boxTo(event);
      frame.onpointermove = frame.onpointerup = null;
      drawn.remove();
      if (Math.min(box[2] - box[0], box[3] - box[1]) < 0.04) return;
      choose(false);
      give(box);
    };
  };
}

function placeBox(element, [left, top, right, bottom]) {
  const shares = { left, top, width: right - left, height: bottom - top };
  for (const [name, share] of Object.entries(shares)) element.style[name] = `${100 * share}%`;
  return element;
}
