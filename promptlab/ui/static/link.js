// Shows the link, and copies it where the browser allows that.
watch("value", async () => {
  const field = element.querySelector("input");
  const line = element.querySelector("p");
  field.parentElement.hidden = false;
  field.value = location.origin + location.pathname + props.value.fragment;
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    line.textContent = "Copied. The link holds the prompt and the review.";
  } catch {
    line.textContent = "Copy this link. It holds the prompt and the review.";
  }
});
