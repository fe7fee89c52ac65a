package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.store.value.ByteWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every page of the console, with data and in a real browser. An alert would fail the next step. */
@Tag("long")
class ConsoleTest {
    private static final String SCRIPT = "<script>alert(1)</script>";
    private static final long CARD = 9007199254740993L;

    @TempDir
    Path folder;

    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS).minusMillis(211);
    private Browser browser;
    private Http http;

    @Test
    void leadsThroughTheDemo() throws Exception {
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
            Http.jsonOf(http.post("/v1/models/fraud/shadow?name=next.onnx", sameModelInAnotherFile()));
            JsonNode token = Http.jsonOf(http.post(
                            "/v1/events/payments",
                            payment("old", 50, 10) + payment("recent", 3, 30) + payment("recent", 3, 31)))
                    .get("token");
            JsonNode returned = Http.jsonOf(http.post(
                    "/v1/score/fraud",
                    "{\"record\": true, \"after\": " + token + ", \"event\": " + payment(SCRIPT, 0, 80) + "}"));
            browser.open(http.url());
            aDecisionLeadsToItsKeysAndBack(returned);
            theListIsFilteredPagedAndHeld();
            aTrialIsOfNowAndOutlivesARefresh();
            onlyTheLastAnswerIsShown();
            theCatalogHasItsSearchInTheAddress();
            modelsAreNamedAfterARollBack();
            aReferenceIsAskedForAndUndone();
            browser.press("Dead letters");
            browser.shows("CONFLICT 1 ", "payments CONFLICT an earlier event has the same id");
            browser.check("letters", 0);
            aHungInstanceIsNotShownAsHealthy(demo);
        }
    }

    private void aDecisionLeadsToItsKeysAndBack(JsonNode returned) throws Exception {
        browser.press("Decisions");
        browser.type("id", "  " + SCRIPT + " ");
        browser.press("Find");
        browser.shows("card_id " + CARD + ", terminal_id 1 returned");
        browser.press(SCRIPT);
        assertThat(browser.shows(
                        "Event " + SCRIPT,
                        "Scored in the stream",
                        returned.get("model").asText(),
                        "Shadow"))
                .containsSubsequence(
                        "Returned to the caller",
                        returned.get("decision").asText(),
                        "spike 2 ",
                        "Scored in the stream");
        browser.check("decision", 1);
        String time = browser.texts("h2 time").get(0);
        assertThat(time).endsWith(".789");

        browser.press("all together");
        browser.shows("card_id = " + CARD + ", terminal_id = 1", "visits_30d 3 ");
        browser.press("recent");
        browser.shows("Event recent", "amount 30 ");
        browser.press("card_id " + CARD);
        browser.shows("card_count_1d 1 ", "card_mean_30d 20 ", "2 events");

        browser.type("as_of", " " + time + " ");
        browser.press("Look up");
        browser.shows(
                "As of " + time, "card_count_1d 2 ", "card_mean_30d 40 ", "The payments with this card_id", "3 events");
        browser.check("entity", 2);
        browser.type("key.card_id", " " + CARD + " ");
        browser.type("as_of", "Now");
        browser.press("Look up");
        browser.loses("As of " + time);
        browser.shows("card_count_1d 2 ");
        browser.press("Its decisions by fraud");
        browser.shows("recent", "old");
        assertThat(browser.texts("td:first-child")).containsExactly(SCRIPT, "recent", "old");

        browser.open(http.url() + "/#decisions?scorer=nobody");
        assertThat(browser.shows("There is no scorer “nobody” here. Choose fraud."))
                .doesNotContain("APPROVE");
    }

    private void theListIsFilteredPagedAndHeld() throws Exception {
        browser.press("Decisions");
        browser.shows("Older", "Shadow: next.onnx");
        browser.check("decisions", 0);
        browser.pointAt("#decisions tbody tr");
        browser.shows("Paused under the pointer");
        standsStill();
        browser.pointAt("h1");
        browser.loses("Paused");
        browser.press("Pause");
        browser.shows("Paused. Updated");
        List<String> held = standsStill();
        browser.press("Resume");
        await().pollInSameThread()
                .atMost(Freshet.TIMEOUT)
                .until(() -> !browser.texts("td:first-child").equals(held));

        browser.press("Older");
        browser.shows("Newest");
        assertThat(browser.texts("td:first-child")).hasSize(50).doesNotContainAnyElementsOf(held.subList(0, 1));
        browser.choose("outcome", "DECLINE");
        browser.press("Find");
        await().pollInSameThread()
                .untilAsserted(
                        () -> assertThat(browser.texts("td:nth-child(2)")).containsOnly("DECLINE"));
        assertThat(browser.address()).contains("outcome=DECLINE").doesNotContain("before");
    }

    /** The demo decides all the while, and the list would be fetched every 2 s. */
    private List<String> standsStill() {
        List<String> rows = browser.texts("td:first-child");
        await().pollInSameThread()
                .atMost(Freshet.TIMEOUT)
                .until(() -> browser.texts(".age").get(0).matches("([5-9]|\\d\\d) s"));
        assertThat(browser.texts("td:first-child")).hasSize(50).isEqualTo(rows);
        return rows;
    }

    private void aTrialIsOfNowAndOutlivesARefresh() throws Exception {
        browser.press("Try a score");
        Map.of("id", "trial", "card_id", String.valueOf(CARD), "terminal_id", "1", "amount", "x")
                .forEach(browser::type);
        browser.press("Score");
        browser.shows("expected a number");
        browser.type("amount", "440");
        String later = payment("later", 0, 40)
                .replace(
                        now.toString(),
                        Instant.ofEpochMilli(System.currentTimeMillis()).toString());
        Http.jsonOf(http.post(
                "/internal/wait",
                "{\"token\": "
                        + Http.jsonOf(http.post("/v1/events/payments", later)).get("token") + "}"));
        Object light = browser.run("return getComputedStyle(document.body).backgroundColor");
        browser.press("Dark");
        browser.reload();
        assertThat(browser.valueOf("amount")).isEqualTo("440");
        assertThat(browser.run("return getComputedStyle(document.body).backgroundColor"))
                .isNotEqualTo(light);
        browser.press("Light");
        browser.press("Score");
        browser.shows("The answer", "card_count_1d 4 ");
        assertThat(
                        browser.run(
                                "return document.querySelector('#answer .tiles').getBoundingClientRect().bottom <= innerHeight"))
                .isEqualTo(true);
        browser.check("trial", 0);
    }

    /** The next answer is kept from the page until a later one has come. */
    private void onlyTheLastAnswerIsShown() {
        browser.run("""
                const real = fetch;
                window.fetch = async (path, options) => {
                  if (!path.startsWith("v1/score/")) return real(path, options);
                  window.fetch = real;
                  const answer = await real(path, options);
                  const text = await answer.text();
                  answer.text = () => new Promise((done) => (window.release = () => done(text)));
                  return answer;
                };""");
        browser.type("amount", "111");
        browser.press("Score");
        assertThat(browser.shows("Working…")).doesNotContain("The answer");
        await().pollInSameThread()
                .until(() -> browser.run("return 'release' in window").equals(true));
        browser.type("amount", "222");
        browser.press("Score");
        browser.shows("amount 222 ");
        browser.run("release(); return new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
        assertThat(browser.text()).contains("amount 222 ").doesNotContain("Working…");
    }

    private void theCatalogHasItsSearchInTheAddress() throws Exception {
        browser.press("spike");
        assertThat(browser.shows(
                        "Only the feature “spike”", "amount divided by card_mean_30d, or 1 where that is missing."))
                .doesNotContain("age_days");
        browser.press("Catalog");
        browser.shows(
                "card_mean_30d double The card's usual amount. The mean amount of the payments with this card_id, in the last 30 days. Features spike",
                "From sources to scorers");
        browser.check("catalog", 0);
        browser.type("search", "usual one");
        browser.reload();
        assertThat(browser.shows("spike double The amount over the card's usual one."))
                .doesNotContain("age_days");
        assertThat(browser.valueOf("search")).isEqualTo("usual one");
    }

    private void modelsAreNamedAfterARollBack() throws Exception {
        browser.press("Models");
        browser.shows(
                "Live: fraud.onnx", "Shadow: next.onnx", "agree on 100%", "A sample: the latest 2,000 in the stream");
        browser.check("models", 1);
        Http.jsonOf(http.post("/v1/models/fraud/promote", ""));
        browser.shows("Live: next.onnx", "Shadow: none");
        Http.jsonOf(http.post("/v1/models/fraud/rollback", ""));
        assertThat(browser.shows("Live: fraud.onnx", "Shadow: none"))
                .containsPattern("and its shadow next.onnx\\S* agree on 100%");
    }

    private void aReferenceIsAskedForAndUndone() throws Exception {
        browser.press("Feature health");
        assertThat(browser.shows("A sample: the latest 2,000 scores", "against the scores from"))
                .containsPattern("amount stable 0\\.0\\d\\d 0% 0% double");
        String first = reference();
        browser.type("from", "2020-01-01");
        browser.press("Use as the reference");
        browser.shows("That holds for everyone");
        browser.check("health", 8);
        browser.press("Cancel");
        browser.loses("That holds for everyone");
        assertThat(reference()).isEqualTo(first);
        browser.press("Use as the reference");
        browser.press("Change it");
        browser.shows("It has been changed. It is the scores from 2020-01-01");
        browser.press("Undo the last change");
        browser.shows("to " + first + "?");
        browser.press("Change it");
        browser.shows("It is " + first);
        assertThat(reference()).isEqualTo(first);
    }

    private String reference() throws Exception {
        return Http.jsonOf(http.get("/v1/drift/fraud")).get("reference").asText();
    }

    private void aHungInstanceIsNotShownAsHealthy(Freshet demo) throws Exception {
        browser.press("Overview");
        assertThat(browser.shows("Instances 1 of 1", "Dead letters 1 open", "Scorer fraud got the shadow"))
                .containsPattern("profiles \\S+ 2,000 ")
                .containsPattern("Score p99 [\\d.]+ m?s")
                .containsPattern("fraud fraud.onnx\\S* none");
        browser.check("overview", 2);
        demo.signal("STOP");
        assertThat(browser.shows("This instance does not answer")).containsPattern("What is shown is \\d\\d s old");
        assertThat(browser.texts(".outdated .tile")).hasSize(6);
        browser.check("overview-hung", 2);
        demo.signal("CONT");
        browser.loses("This instance does not answer");
    }

    @Test
    void showsAKeyAsText() throws Exception {
        try (Browser opened = new Browser();
                Freshet server = Freshet.serve(folder, "--pipeline surge --partitions 1")) {
            browser = opened;
            http = new Http(server.url());
            String request = "{\"id\": \"1\", \"at\": \"" + now + "\", \"zone\": \"" + SCRIPT + "\"}";
            Http.jsonOf(http.post("/v1/events/requests", request + request.replace("alert", "<img src=x>")));
            browser.open(server.url() + "/#entity");
            browser.type("key.zone", SCRIPT);
            browser.press("Look up");
            browser.shows("zone = " + SCRIPT, "requests_5m 1 ");
            browser.check("entity-text", 2);
            browser.press("Dead letters");
            browser.shows("requests CONFLICT");
            browser.run("document.querySelector('details').open = true");
            browser.shows("<script><img src=x>(1)</script>");
            browser.check("letters-text", 0);
            browser.press("Decisions");
            browser.shows("This pipeline scores no events");
        }
    }

    private String payment(String id, int hoursAgo, int amount) {
        return Freshet.JSON
                .createObjectNode()
                .put("id", id)
                .put("at", now.minus(Duration.ofHours(hoursAgo)).toString())
                .put("card_id", CARD)
                .put("terminal_id", 1)
                .put("amount", amount)
                .toString();
    }

    /** With a doc_string of one letter. */
    private static byte[] sameModelInAnotherFile() throws IOException {
        return new ByteWriter(1 << 16)
                .writeRaw(Fraud.class.getResourceAsStream("fraud.onnx").readAllBytes())
                .writeRaw(new byte[] {0x32, 1, 'x'})
                .toBytes();
    }
}
