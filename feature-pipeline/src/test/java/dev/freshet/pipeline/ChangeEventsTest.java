package dev.freshet.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.api.DecimalScale;
import dev.freshet.api.EpochUnit;
import dev.freshet.pipeline.decoding.EventDecoder;
import dev.freshet.pipeline.error.RequestException;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Debezium's events, as its documentation gives them. {@code DebeziumTest} has them from Debezium itself. */
class ChangeEventsTest {
    record Account(
            long id,
            @DecimalScale(2) @Nullable BigDecimal credit,
            @Nullable BigDecimal rate,
            @Nullable Instant opened,
            @EpochUnit(ChronoUnit.MICROS) @Nullable Instant born,
            @Nullable String note) {}

    private static final EventDecoder DECODER = Plan.of(define -> define.source("accounts", Account.class)
                    .debezium()
                    .by(define.entity("id", Long.class), Account::id)
                    .latest())
            .source("accounts")
            .decoder();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
      {'op':'r','after':{'id':1,'credit':'MDk=','rate':{'scale':3,'value':'/w=='}}} | [1, 123.45, -0.001, null, null, null, T, null]
      {'op':'c','after':{'id':1,'rate':'0.10','opened':17622,'born':-1000000}}      | [1, null, 0.1, 2018-04-01T00:00:00Z, 1969-12-31T23:59:59Z, null, T, null]
      {'op':'u','before':{'id':1},'after':{'id':1,'opened':1522540831000123}}       | [1, null, null, 2018-04-01T00:00:31Z, null, null, T, null]
      {'op':'d','before':{'id':1,'credit':'AA==','opened':0},'after':null}          | [1, null, null, null, null, null, T, true]
      {'op':'c','after':{'id':1,'deleted':true}} | [1, null, null, null, null, null, T, null]
    {'op':'d','before':null}                                                      | [7, null, null, null, null, null, T, true]
                                                                                    | [7, null, null, null, null, null, T, true]
      {'op':'c','after':{'id':1,'rate':'MDk='}}                                     | field 'rate': 'MDk=' is no number
      {'op':'u','after':{'id':1,'note':'__debezium_unavailable_value'}}             | field 'note': the database left out
      {'op':'t'}                                                                    | the table was truncated
      {'id':1}                                                                      | field 'op'
      """)
    void withoutSchemas(String value, String expected) {
        assertThat(decode("{'id':7}", value)).startsWith(expected);
    }

    @Test
    void aSchemaSaysHowEachValueIsEncoded() {
        String schema =
                "{'fields':[{'field':'after','fields':[{'field':'rate','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'4'}},{'field':'opened','name':'io.debezium.time.Timestamp'}]}]}";

        assertThat(decode(
                        null,
                        "{'schema':" + schema + ",'payload':{'op':'c','after':{'id':1,'rate':'1234','opened':1000}}}"))
                .startsWith("[1, null, -265.8824, 1970-01-01T00:00:01Z,");
        assertThat(decode("{'schema':{},'payload':{'id':8}}", null)).startsWith("[8,");
    }

    private static String decode(String key, String value) {
        Function<String, byte[]> bytes =
                json -> json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
        try {
            return Arrays.toString(Values.decode(
                            DECODER.eventIn(bytes.apply(key), bytes.apply(value), new RecordHeaders(), 5000, 5000)
                                    .cells(),
                            8))
                    .replace("1970-01-01T00:00:05Z", "T");
        } catch (RequestException refused) {
            return refused.getMessage();
        }
    }
}
