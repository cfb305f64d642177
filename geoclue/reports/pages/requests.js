// Talking to the server. Its markup comes from the report's templates, which escape every value.
async function post(address, body) {
  const response = await fetch(address, { method: "POST", body }).catch(() => {
    throw new Error("geoclue has stopped. Run geoclue serve again, and open the new address.");
  });
  const said = await response.json().catch(() => ({ error: "Something went wrong; the terminal may say more." }));
  if (!response.ok) throw Object.assign(new Error(said.error), { isOfFile: said.is_of_file });
  return said;
}

const ask = (view, values = {}) => post(view, JSON.stringify(values));
const complain = (error) => { byId("problem").textContent = error?.message ?? ""; };
addEventListener("unhandledrejection", (event) => {
  complain(event.reason);
  event.preventDefault();
});

function fill(parts) {
  for (const [id, markup] of Object.entries(parts)) byId(id).innerHTML = markup;
}

// The picture's own element stays, so that it does not flicker as its boxes change.
function showPhoto(markup, picture) {
  const old = byId("photo").querySelector(".frame img");
  fill({ photo: markup });
  const image = byId("photo").querySelector(".frame img");
  if (old?.src === picture) image.replaceWith(old); else image.src = picture;
}
