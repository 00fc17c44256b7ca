// Someone who enters the template field is about to need estimates, so the server starts to prepare them.
document.addEventListener("focusin", ({ target }) => {
  if (target.id === "template-field") promptlab.act("prepare");
});
