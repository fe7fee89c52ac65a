package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An analyst's loop on the demo, in a real browser. An alert would fail the next step. */
@Tag("long")
class ConsoleLoopTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @TempDir
    Path folder;

    private Browser browser;
    private Http http;

    @Test
    void leadsFromAMissedAttackToARuleThatFires() throws Exception {
        try (Browser opened = new Browser();
                Freshet demo = Freshet.start(folder, "demo --http-port 0 --grpc-port 0")) {
            browser = opened;
            demo.awaitOrExplain(() -> demo.stdout().contains("APPROVE"));
            http = new Http(Pattern.compile("console is at (\\S+)\\.")
                    .matcher(demo.stdout())
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1));
            JsonNode days = Http.jsonOf(http.get("/v1/quality/fraud")).get("days");
            assertThat(days.get(days.size() - 1).get("labelled_share").asDouble())
                    .as("labels come late")
                    .isLessThan(1);

            browser.open(http.url() + "/#decision?scorer=fraud&id=g20");
            browser.shows(
                    "Decision APPROVE",
                    "fraud Withdraw",
                    "Why this score",
                    "The baseline is the medians of",
                    "under policy 1");
            browser.check("loop-decision", 1);
            aRuleIsBacktestedAndTurnedOn(demo);
            aKeyIsListed();
            aVerdictBecomesALabel();

            browser.press("Quality");
            browser.shows("Precision", "Money by day", "fraud.onnx@v1", MARKUP);
            browser.check("loop-quality", 2);
            browser.press("Policy");
            browser.press("Go back to this");
            browser.press("Go back");
            browser.shows("Version 3 is in force", "There are no rules", "Back to version 1");
        }
    }

    private void aRuleIsBacktestedAndTurnedOn(Freshet demo) throws Exception {
        browser.press("Write a rule from this");
        browser.shows("Version 1 is in force", "There are no rules");
        assertThat(browser.valueOf("when")).containsPattern("terminal_id == 90\\d && amount >= 49\\.9");
        browser.type("name", MARKUP);
        browser.type("when", "amount > 49.5 && vists_30d == 1");
        browser.press("Backtest");
        browser.shows("column 18: unknown name 'vists_30d'; did you mean 'visits_30d'?");
        browser.type(
                "when",
                Pattern.compile("(?m)^  (amount > .*)")
                        .matcher(demo.stdout())
                        .results()
                        .findFirst()
                        .orElseThrow()
                        .group(1));
        browser.press("Backtest");
        assertThat(browser.shows("Decisions that change", "APPROVE → DECLINE", "Nothing has changed yet"))
                .containsPattern("Fraud caught \\+[45],\\d{3}");
        browser.check("loop-backtest", 1);
        assertThat(Http.jsonOf(http.get("/v1/policies/fraud")).get("version").asInt())
                .isOne();

        browser.type("why", "Gift cards " + MARKUP);
        browser.press("Turn on");
        browser.shows("Version 2 is in force", "anonymous Gift cards " + MARKUP);
        await().pollInSameThread()
                .atMost(Freshet.TIMEOUT)
                .until(() -> browser.texts("#rules td.number").get(0).matches("[1-9]\\d*"));
        browser.check("loop-policy", 0);
        browser.run("document.querySelector('#rules td.number a').click()");
        browser.shows("Of the scorer fraud", "DECLINE", "terminal_id 90");
        browser.run("document.querySelector('#decisions td a').click()");
        browser.shows("under policy 2", "at least DECLINE held");
    }

    private void aKeyIsListed() throws Exception {
        String offer = browser.texts("a").stream()
                .filter(text -> text.startsWith("Put terminal_id"))
                .findAny()
                .orElseThrow();
        String terminal = offer.split(" ", -1)[2];
        browser.press(offer);
        browser.shows("There are no lists yet");
        browser.type("reason", MARKUP);
        browser.press("Add");
        browser.press("Put it on");
        browser.shows("terminal_id (1)", "never " + MARKUP);
        browser.press(terminal);
        browser.shows(terminal + " listed", "put on");
        browser.check("loop-lists", 0);
        browser.press("Take off");
        browser.press("Take it off");
        browser.shows("Nothing is on it now");
        assertThat(Http.jsonOf(http.get("/v1/lists/terminal_id/" + terminal)).get("history"))
                .hasSize(2);
    }

    private void aVerdictBecomesALabel() throws Exception {
        browser.open(http.url() + "/#review?outcome=DECLINE");
        browser.shows("Fraud Genuine");
        browser.check("loop-review", 0);
        browser.pointAt("#queue tbody tr");
        browser.shows("Paused under the pointer");
        String id = browser.texts("td:first-child").get(0);
        browser.press("Genuine");
        browser.shows("genuine Withdraw");
        await().atMost(Freshet.TIMEOUT)
                .until(() -> Http.jsonOf(http.get("/v1/scores/fraud/search?id=" + id))
                                .at("/decisions/0/label")
                                .asInt(-1)
                        == 0);
        browser.pointAt("h1");
        await().pollInSameThread()
                .atMost(Freshet.TIMEOUT)
                .until(() -> !browser.texts("td:first-child").contains(id));
    }
}
