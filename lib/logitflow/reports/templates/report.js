for (const explorer of document.querySelectorAll(".explorer")) {
  const panels = explorer.querySelectorAll(".panel");
  const stepper = explorer.querySelector(".stepper");
  const slider = stepper.querySelector("input");
  const show = () => {
    panels.forEach((panel, at) => (panel.hidden = at !== slider.valueAsNumber));
    const label = panels[slider.valueAsNumber].dataset.label;
    stepper.querySelector("output").textContent = label;
    slider.setAttribute("aria-valuetext", label);
  };
  slider.addEventListener("input", show);
  for (const button of stepper.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      slider.stepUp(Number(button.dataset.step));
      show();
    });
  }
  stepper.hidden = panels.length < 2;
  show();
}
