package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("long")
class DemoTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    surge     | windows: {"key":{"zone":"stadium"},"window_start": | "surge":
    recommend | It answers: {"model":"recommend.onnx@              | "candidate":{"item_id":34}
    feed      | "features":{"clicked":0                            | "features":{"posts_seen":8,"seconds":840.0}
    """)
    void theOtherDemosShowTheirResults(String name, String one, String other) throws Exception {
        assertThat(Freshet.run(folder, "demo " + name + " --seconds 2 --http-port 0 --grpc-port 0")
                        .succeeded()
                        .stdout())
                .contains(one, other, "  curl -s http://");
    }

    @Test
    void describesAPipelineAsTextAndAsMermaid() throws Exception {
        assertThat(Freshet.run(folder, "describe --pipeline recommend")
                        .succeeded()
                        .stdout())
                .contains(
                        "views_1d int64 = count over the last 1d of watches by item_id=item_id",
                        "keep replicated table items by item_id=item_id",
                        "flowchart LR",
                        "([\"watches+1\"])");
    }

    @Test
    void catchesFraudAndPrintsACallThatWorks() throws Exception {
        try (Freshet demo = Freshet.start(folder, "demo --http-port 0 --grpc-port 0")) {
            demo.awaitOrExplain(() -> Pattern.compile("(REVIEW|DECLINE) +fraud")
                    .matcher(demo.stdout())
                    .find());
            assertThat(demo.stdout()).contains("APPROVE\n");

            var curl = Pattern.compile("curl -s (\\S+) -d '(.*)'")
                    .matcher(demo.stdout())
                    .results()
                    .findFirst()
                    .orElseThrow();
            HttpRequest request = HttpRequest.newBuilder(URI.create(curl.group(1)))
                    .POST(HttpRequest.BodyPublishers.ofString(curl.group(2)))
                    .build();
            JsonNode answer = Freshet.JSON.readTree(HttpClient.newHttpClient()
                    .send(request, HttpResponse.BodyHandlers.ofString())
                    .body());
            assertThat(answer.at("/rows/0/values/card_mean_30d").asDouble()).isPositive();

            demo.stop();
        }
        try (Stream<Path> left = Files.list(folder)) {
            assertThat(left).noneMatch(path -> path.getFileName().toString().startsWith("freshet-"));
        }
    }
}
