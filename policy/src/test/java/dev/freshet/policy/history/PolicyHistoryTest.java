package dev.freshet.policy.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.StartupException;
import dev.freshet.policy.Shop;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.policy.lists.ListHistory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PolicyHistoryTest {
    private final List<Runnable> unread = new ArrayList<>();
    private final PolicyHistory history = new PolicyHistory(List.of(Shop.SCORER), () -> unread.forEach(Runnable::run));

    private static Change policy(Integer replaces) {
        return new Change.OfPolicy(
                "risk", PolicyHistory.JSON.createObjectNode().put("otherwise", "A"), "ana", "why", replaces, null);
    }

    @Test
    void anEventKeepsThePolicyThatItArrivedUnder() {
        PolicyTime first = history.at(50);
        history.apply(0, 100, policy(null));
        assertThat(history.at(101)).as("before it is published").isEqualTo(first);
        history.publish();
        PolicyTime second = history.at(101);
        // Its writer's clock is behind, and the next has lost a race.
        history.apply(1, 90, policy(2));
        history.apply(2, 110, policy(2));
        history.publish();
        assertThat(Stream.of(first, second, history.at(120))
                        .map(time -> history.of(Shop.SCORER, time).version()))
                .containsExactly(1, 2, 3);
    }

    @Test
    void anInstanceThatIsBehindCatchesUpBeforeItDecides() {
        unread.add(() -> {
            history.apply(0, 100, policy(null));
            history.publish();
        });
        assertThat(history.of(Shop.SCORER, new PolicyTime(100, 100)).version()).isEqualTo(2);
    }

    @Test
    void aListIsAsItStoodAtAnyTime() {
        record Made(long at, String value, boolean removed, Long expires) {}
        Random random = new Random(1);
        List<Made> all = new ArrayList<>();
        for (long at = 1; at <= 3000; at++) {
            Made made = new Made(
                    at,
                    "é" + random.nextInt(700),
                    random.nextInt(4) == 0,
                    random.nextBoolean() ? null : at + random.nextInt(900));
            all.add(made);
            history.apply(
                    at,
                    at,
                    new Change.OfList(
                            "cards", List.of(new ListEntry(made.value(), null, made.expires())), made.removed(), ""));
        }
        BiPredicate<String, PolicyTime> oracle = (value, time) -> all.stream()
                .filter(made -> made.value().equals(value) && made.at() <= time.lastChange())
                .reduce((earlier, later) -> later)
                .filter(last -> !last.removed() && (last.expires() == null || time.clock() < last.expires()))
                .isPresent();
        for (int round = 0; round < 5000; round++) {
            long last = random.nextInt(3100);
            PolicyTime time = new PolicyTime(last, last + random.nextInt(50));
            String value = "é" + random.nextInt(720);
            assertThat(history.lists().has("cards", value, time))
                    .as("%s at %s", value, time)
                    .isEqualTo(oracle.test(value, time));
        }
        assertThat(history.lists().named("cards").entries(3000, Integer.MAX_VALUE, 1000).stream()
                        .map(ListHistory.Change::value))
                .containsExactlyInAnyOrderElementsOf(all.stream()
                        .map(Made::value)
                        .distinct()
                        .filter(value -> oracle.test(value, new PolicyTime(3000, 3000)))
                        .toList());
    }

    @Test
    void aValueIsSpelledAsAnEventHasIt() {
        Function<String, ListEntry> inFile =
                value -> ListEntry.parseRow(("{\"value\": \"" + value + "\"}").getBytes(UTF_8));
        for (String dressed : List.of("4.11111E+15", "4,711", "90.210,0", "4\u00A0711", "１７", "-")) {
            assertThatThrownBy(() -> inFile.apply(dressed)).hasMessageContaining("formatted number");
        }
        assertThat(Stream.of(" 17850.0 ", "007", "1e5", "192.168.100.200")
                        .map(inFile)
                        .map(ListEntry::value))
                .containsExactly("17850", "007", "1e5", "192.168.100.200");
        assertThat(ListEntry.spelled("5.0")).as("outside a file").isEqualTo("5.0");
        assertThatThrownBy(() -> ListEntry.parse("{\"value\": 1, \"expiry\": 2}".getBytes(UTF_8)))
                .hasMessage("unknown field 'expiry'; did you mean 'expires'?");
    }

    /** These lines are stored, and must stay readable. */
    @Test
    void theStoredFormIsFixed() {
        Map.of(
                        policy(2),
                        "{'format':1,'change':{'type':'policy','scorer':'risk','document':{'otherwise':'A'},'by':'ana','why':'why','replaces':2}}",
                        new Change.OfPolicy("risk", null, "ana", "", null, 1),
                        "{'format':1,'change':{'type':'policy','scorer':'risk','by':'ana','why':'','restores':1}}",
                        new Change.OfList("cards", List.of(new ListEntry("7", "stolen", 5L)), false, "ana"),
                        "{'format':1,'change':{'type':'list','list':'cards','entries':[{'value':'7','reason':'stolen','expires':5}],'removed':false,'by':'ana'}}")
                .forEach((change, line) -> {
                    assertThat(new String(change.toJson(), UTF_8)).isEqualTo(line.replace('\'', '"'));
                    assertThat(Change.parse(change.toJson())).isEqualTo(change);
                });
        assertThatThrownBy(() -> Change.parse("{\"format\":2}".getBytes(UTF_8))).isInstanceOf(StartupException.class);
    }
}
