showFacts();
showLegend();
byId(data.stage ? "no-stage" : "stage").remove();
byId("plane").hidden = zeros.length < 3;
byId("predictions").hidden = !regressions.length;
if (data.stage) {
  const [agreed, checked] = feasibility.agreed;
  byId("robot").textContent = data.stage.name;
  byId("offer").textContent =
    `"Probably" marks an estimate from plans that were made with this page. It matched the planner for ` +
    `${agreed} of ${checked} further α. This command makes the real check, and moves nothing:`;
  showOnStage = makeStage();
} else {
  byId("naming").textContent =
    `primos report ${data.words.model} --robot ROBOT.yaml -o report.html`;
  byId("offer").textContent = "This command writes the chosen movement to a file, unchecked:";
}
startExplorer();
showErrors();
showComponents();
showDemonstrations();
