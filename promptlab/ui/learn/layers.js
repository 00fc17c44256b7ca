// Shows the heatmap of the layer that the slider points at, also after the server has sent new ones.
let chosen = 0;

function show() {
  const slider = element.querySelector("input");
  if (!slider) return;
  slider.value = chosen;
  for (const map of element.querySelectorAll("[data-layer]")) map.hidden = map.dataset.layer !== slider.value;
}

element.addEventListener("input", ({ target }) => {
  chosen = target.value;
  show();
});
element.addEventListener("promptlab-drawn", show);
