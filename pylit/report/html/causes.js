// Draws the causes of the run's failures, the largest first. Each opens to one failure in full, and what to type next.

const FIRST_CAUSES = 10;

function showCauses() {
  const failureCount = causes.reduce((count, cause) => count + cause.failures.length, 0);
  showSection("#causes", failureCount > 1);
  find("#causes h2 span").textContent = `${counted(failureCount, "failure")} with ${counted(causes.length, "cause")}`;
  const card = find("#causes .card");
  card.replaceChildren();
  if (failureCount < 2) return;
  appendFirstAndRest(card, "all causes", causes, FIRST_CAUSES, causeRow);
  scrollPanesToFailure(card);
}

function causeRow(cause) {
  const key = `cause ${cause.id}`;
  const heading = make(
    "span.cause-text",
    make("span.lead", causeLabel(cause.kind), withCode(cause.summary)),
    make("span.quiet", causeFacts(cause)),
  );
  const size = make("b.size", formatNumber(cause.failures.length));
  const opener = keyed(button(".name.opener", toggle, size, heading), key);
  const showTests = () => goToTests({ cause: cause.id });
  const row = make(cause.blocks ? ".cause.failed" : ".cause.excused", opener, button(".plain", showTests, "Tests"));
  drawBody();
  return row;

  function toggle() {
    noteOpen(key, !isOpen(key));
    drawBody();
    scrollPanesToFailure(row);
  }

  function drawBody() {
    opener.ariaExpanded = isOpen(key);
    row.querySelector(".cause-body")?.remove();
    if (isOpen(key)) row.append(causeBody(cause, key));
  }
}

// Returns text such as "new · on next · blocks · 3fa9c1".
function causeFacts(cause) {
  const names = lanes.filter((lane) => cause.failures.some((failure) => failure.lane === lane)).map(({ name }) => name);
  const where = hasSeveralLanes && `on ${names.join(", ")}`;
  return [cause.news, where, cause.blocks ? "blocks" : "does not block", cause.id].filter(Boolean).join(" · ");
}

function causeBody(cause, key) {
  const [example] = cause.failures;
  const title = make("h3", cause.failures.length > 1 && "For example, ", pathName(resultName(example)));
  const body = explanation(cause.detail, key);
  if (cause.detail.gist === cause.summary) body.querySelector(".lead").remove(); // the heading has said it
  const commands = cause.commands.map((command, index) => commandLine(index === 0 ? "Next" : "or", command));
  body.append(...commands, make("p.quiet", run.adviceOnCommands));
  return make(".cause-body", title, body);
}
