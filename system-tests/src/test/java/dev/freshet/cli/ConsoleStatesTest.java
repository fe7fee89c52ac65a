package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.broker.TestBroker;
import dev.freshet.serving.guard.Tls;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The console when something is empty, refused, broken or down. */
@Tag("long")
@ExtendWith(TestBroker.Shared.class)
class ConsoleStatesTest {
    private static final String READ = "reader-0123456789abcdef";
    private static final String ADMIN = "admin-0123456789abcdef";
    private static final String[] AS_ADMIN = {"Authorization", "Bearer " + ADMIN};

    @TempDir
    Path folder;

    private Browser browser;
    private Http http;

    @Test
    void goesFromEmptyThroughDeadLettersAndARestartOverTls() throws Exception {
        Certificate.makeIn(folder);
        int port = Freshet.freePort();
        String name = TestBroker.newName("states");
        http = new Http(
                HttpClient.newBuilder()
                        .sslContext(Tls.trusting(folder.resolve("cert.pem")))
                        .build(),
                "https://127.0.0.1:" + port);
        try (Browser opened = new Browser();
                Freshet server = serve(name, port)) {
            browser = opened;
            signsIn();
            emptyPagesSayWhatToDo();
            Http.jsonOf(http.post("/v1/events/orders", Shop.orders(0, 250, 5), AS_ADMIN));
            rulesAreShown();
            aReadTokenIsExchanged();
            deadLettersAreCountedAndPaged();
            server.kill();
            browser.shows("This instance does not answer", "What is shown is");
            browser.press("Overview");
            browser.press("Dead letters");
            browser.loses("INVALID");
            browser.shows("This instance does not answer");
            browser.check("letters-down", 0);
            try (Freshet again = serve(name, port)) {
                browser.shows("INVALID 102 ");
                browser.loses("does not answer");
                browser.open(again.url() + "/#decision?id=27");
                browser.shows("Event 27", "too many");
            }
        }
    }

    private Freshet serve(String name, int port) throws IOException {
        return Freshet.startIn(
                        Map.of("FRESHET_TOKENS", "read " + READ + "\nadmin " + ADMIN),
                        folder,
                        "serve --pipeline " + Shop.class.getName()
                                + " --partitions 2 --threads 1 --grpc-port 0 --tls-cert cert.pem --tls-key key.pem --http-port "
                                + port + " --name " + name + " --bootstrap-servers "
                                + TestBroker.shared().address())
                .ready();
    }

    private void signsIn() throws IOException {
        browser.open(http.url() + "/#overview");
        browser.type("token", "wrong");
        browser.press("Sign in");
        browser.shows("The bearer token is not known");
        browser.press("Sign in");
        browser.shows("That was try 2");
        assertThat(browser.texts(".problem[role=alert]"))
                .singleElement()
                .asString()
                .contains("is not known");
        browser.check("sign-in", 0);
        browser.type("token", " Bearer " + READ + " ");
        browser.press("Sign in");
        browser.shows("Sign out", "Instances 1 of 1");
    }

    private void emptyPagesSayWhatToDo() throws IOException {
        String load = "freshet load orders FILE --server " + http.url();
        assertThat(browser.shows(
                        "No events have come",
                        load,
                        "Nothing is being scored by trained",
                        "freshet model deploy trained FILE.onnx"))
                .doesNotContain("scored by limits");
        browser.check("empty-overview", 2);
        for (String page : List.of("Decisions", "Models", "Feature health")) {
            browser.press(page);
            browser.shows(
                    page + (page.equals("Feature health") ? " What" : " Of the scorer"),
                    "Nothing has been scored",
                    load);
            browser.check("empty-" + page, 0);
        }
        for (List<String> page : List.of(
                List.of("Review", "Nothing waits for a verdict"),
                List.of("Policy", "Version 1 is in force"),
                List.of("Lists", "There are no lists yet"),
                List.of("Quality", "Nothing has been decided on these days"))) {
            browser.press(page.get(0));
            browser.shows(page.get(1));
            browser.check("empty-" + page.get(0), 0);
        }
        browser.press("Dead letters");
        browser.shows("There are no open dead letters.");
        browser.check("empty-letters", 0);
        browser.press("Entities");
        browser.shows("Give a key");
        browser.check("empty-entity", 0);
    }

    private void rulesAreShown() throws IOException {
        browser.open(http.url() + "/#decisions?scorer=trained");
        browser.shows("Nothing is being scored by trained", "Live: none");
        browser.choose("scorer", "limits");
        browser.shows("Live: rules alone", "249 DECLINE");
        browser.open(http.url() + "/#decision?id=27");
        browser.shows(
                "buyer 7, seller s 6",
                "too many bought_1d is at least 3 at least DECLINE held",
                "bought_1d 3 WARMING",
                "reaches back before the source's known history");
        browser.check("decision-rules", 0);
        browser.press("Catalog");
        browser.shows("in the last day. Features usual", "Rules of limits", "Publications sellers");
        browser.check("catalog-rules", 0);
    }

    private void aReadTokenIsExchanged() {
        browser.press("Feature health");
        browser.shows("the latest 250 scores");
        takeReference();
        browser.shows("Sign out to use another token");
        browser.press("Sign out");
        browser.type("token", ADMIN);
        browser.press("Sign in");
        takeReference();
        browser.shows("It is the scores from 2020");
        browser.press("Undo the last change");
        browser.press("Change it");
        browser.shows("None has been chosen.", "with no reference");
    }

    private void takeReference() {
        browser.type("from", "2020-01-01");
        browser.press("Use as the reference");
        browser.press("Change it");
    }

    private void deadLettersAreCountedAndPaged() throws Exception {
        browser.press("Dead letters");
        refuse(1000, 2200);
        browser.shows("INVALID 1,200 ");
        replay(1000, 2100);
        browser.shows("INVALID 100 ");
        refuse(3000, 4200);
        browser.shows("INVALID 1,300 ");
        replay(3000, 4200);
        browser.shows("INVALID 100 ");
        List<Integer> listed = new ArrayList<>(idsOnPage());
        browser.press("Older");
        browser.shows("Newest");
        listed.addAll(idsOnPage());
        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(2100, 2200).boxed().toList());
        assertThat(browser.text()).doesNotContain("Older");

        browser.press("Newest");
        browser.shows("Older");
        browser.run(
                "const it = document.querySelector('details'); it.open = true; it.firstChild.focus(); getSelection().selectAllChildren(it.firstChild)");
        List<String> open = browser.texts("details[open]");
        refuse(5000, 5002);
        browser.shows("INVALID 102 ");
        assertThat(idsOnPage()).contains(5000, 5001);
        assertThat(browser.texts("details[open]")).isEqualTo(open);
        assertThat(browser.run("return String(getSelection())")).asString().contains("amount");
        browser.check("letters-many", 0);
    }

    private List<Integer> idsOnPage() {
        return idsIn(String.valueOf(browser.run("return document.querySelector('#letters').textContent")));
    }

    private static List<Integer> idsIn(String text) {
        return Pattern.compile("\"id\\W+(\\d+)")
                .matcher(text)
                .results()
                .map(id -> Integer.valueOf(id.group(1)))
                .toList();
    }

    private void refuse(int from, int to) throws Exception {
        Files.writeString(folder.resolve("bad.jsonl"), Shop.orders(from, to, "true"));
        try (Freshet load = Freshet.startIn(
                Map.of("FRESHET_TOKEN", ADMIN, "FRESHET_TLS_CA", "cert.pem"),
                folder,
                "load orders bad.jsonl --server " + http.url())) {
            assertThat(load.exitCode()).isEqualTo(1);
        }
    }

    private void replay(int from, int to) throws Exception {
        String mended = http.get("/v1/dead-letters", AS_ADMIN)
                .body()
                .lines()
                .filter(letter -> idsIn(letter.replace("\\", "")).stream().anyMatch(id -> id >= from && id < to))
                .map(letter -> letter.replace("true", "5"))
                .collect(Collectors.joining("\n"));
        assertThat(Http.jsonOf(http.post("/v1/dead-letters/replay", mended, AS_ADMIN))
                        .get("replayed")
                        .asInt())
                .isEqualTo(to - from);
    }

    @Test
    void isWholeWithOneOfThreeInstancesDown() throws Exception {
        try (Browser opened = new Browser();
                Instances three = new Instances(
                        folder,
                        TestBroker.shared().address(),
                        2,
                        "--pipeline " + Shop.class.getName() + " --partitions 3 --index-days 30 --name "
                                + TestBroker.newName("three"))) {
            browser = opened;
            three.changeOptions("--index-days 30", "--index-days 0");
            three.start(2).ready();
            three.awaitOwned(2, 3);
            http = new Http(three.get(2).url());
            Http.jsonOf(http.post("/v1/events/orders", Shop.orders(0, 40, 5) + Shop.order(0, 6)));
            browser.open(http.url() + "/#decisions");
            List<String> all = IntStream.range(0, 40)
                    .mapToObj(id -> String.valueOf(39 - id))
                    .toList();
            await().pollInSameThread()
                    .atMost(Freshet.TIMEOUT)
                    .untilAsserted(
                            () -> assertThat(browser.texts("td:first-child")).isEqualTo(all));
            assertThat(Http.jsonOf(http.post("/v1/backtests/limits", ""))
                            .get("events")
                            .asInt())
                    .as("from another's index")
                    .isEqualTo(40);
            assertThat(http.get("/v1/quality/limits?amount=nothing").body())
                    .contains("\"status\":400", "unknown amount");
            browser.press("Quality");
            browser.shows("0 of 40 events", "No event has a label yet");
            browser.press("Overview");
            browser.shows("Instances 3 of 3", "Dead letters 1 open");
            String down = three.get(0).grpcAddress();
            three.get(0).kill();
            browser.shows("Instances 2 of 3", "No answer comes from " + down, "Dead letters 1 open");
            browser.check("overview-one-down", 2);
            browser.press("Decisions");
            await().pollInSameThread()
                    .atMost(Freshet.TIMEOUT)
                    .untilAsserted(
                            () -> assertThat(browser.texts("td:first-child")).isEqualTo(all));
            assertThat(three.folderOf(2)).isDirectoryRecursivelyContaining("glob:**/dead-letters");
            three.get(1).kill();
            browser.shows("No instance that answers keeps an index of decisions");
        }
    }
}
