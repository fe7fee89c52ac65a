package dev.freshet.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import dev.freshet.examples.fraud.Fraud;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Feast's own clients, and stubs that Python generates from our contract. */
@Tag("stack")
class FeastClientsTest {
    private static final Path SOURCES = Stack.ROOT.resolve("system-tests/src/test/stack");

    static final class Drivers implements Pipeline {
        @SuppressWarnings("ArrayRecordComponent")
        record Driver(
                Instant at,
                long driverId,
                double rating,
                String city,
                long trips,
                boolean active,
                @Dimension(2) float[] taste) {}

        @Override
        public void define(Definitions define) {
            new Fraud().define(define);
            var row = define.source("drivers", Driver.class)
                    .at(Driver::at)
                    .by(define.entity("driver_id", Long.class), Driver::driverId)
                    .latest()
                    .expiringAfter(Windows.hours(1));
            define.service(
                    "driver",
                    row.get(Driver::rating),
                    row.get(Driver::city),
                    row.get(Driver::trips),
                    row.get(Driver::active),
                    row.get(Driver::taste));
        }
    }

    @TempDir
    Path folder;

    @Test
    void readAndWriteKnownExpiredAndUnknownKeys() throws Exception {
        try (Freshet server = Freshet.serve(folder, "--pipeline", Drivers.class.getName())) {
            assertThat(Stack.run(folder, Stack.FEAST, SOURCES.resolve("feast_client.py"), server.url())
                            .lines())
                    .hasSize(2)
                    .containsOnly(
                            "{\"active\": [true, null, null], \"city\": [\"Zürich\", null, null], \"driver_id\": [1, 2, 3], \"rating\": [4.0, null, null], \"taste\": [[0.5, 1.0], null, null], \"trips\": [7, null, null]}");

            assertThat(Stack.run(
                                    folder,
                                    Stack.JAVA,
                                    "-Dfile.encoding=UTF-8",
                                    "-cp",
                                    Stack.INSTALLED.resolve("feast-client/*"),
                                    SOURCES.resolve("FeastReader.java"),
                                    server.grpcAddress().replaceAll(".*:", ""))
                            .lines())
                    .containsExactly("1 PRESENT 4.0 Zürich", "2 OUTSIDE_MAX_AGE null null", "3 NOT_FOUND null null");
        }
    }
}
