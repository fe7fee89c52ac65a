package dev.freshet.policy.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelOptions;
import dev.cel.common.types.SimpleType;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.RequestException;
import dev.freshet.policy.Shop;
import dev.freshet.policy.lists.ListHistory;
import dev.freshet.policy.lists.Lists;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionsTest {
    private static final Conditions CONDITIONS = new Conditions(new Variables(Shop.SCORER));
    private static final PolicyTime NOW = new PolicyTime(10, 10);

    private final Lists lists = new Lists();

    private Boolean test(String condition, Candidate event, Double score) {
        return CONDITIONS
                .check(condition)
                .condition()
                .test(new Facts(event, score, lists, Shop.SCORER.fields().size()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            amount > 219 && count_1d >= 2.5                          ; true
            amount == 220 && count_1d != 3.0                         ; false
            amount in [100, 220] && count_1d in [3.0]                ; true
            amount > 73 * count_1d && amount / 2 < count_1d + 107.5  ; true
            double(count_1d) / 2 == 1.5                              ; true
            event.amount == feature.amount && tip > 1 && online      ; true
            score > 0.3                                              ; true
            usual_7d > 5                                             ;
            !(usual_7d > 5)                                          ;
            usual_7d > 5 || amount > 5                               ; true
            usual_7d > 5 && amount < 5                               ; false
            missing('usual_7d') && !missing('country')               ; true
            country.startsWith('F') && country.matches('^[A-Z]{2}$') ; true
            at.getHours('Europe/Paris') == 1                         ; true
            listed('cards', card) && !listed('cards', country)       ; true
            listed('cards', card + 1) == listed('none', card)        ; true
            listed('cards', string(card)) ? amount > 1 : false       ; true
            pipeline_rule('say "no"') == false                       ; true
            (amount - 220) / (amount - 220) > 3                      ;
            amount / 0 > 1                                           ;
            country.lowerAscii() == 'fr'                             ; true
            int(country) > 1                                         ;
            """)
    void holdsOrNotOrCannotTell(String condition, Boolean expected) {
        lists.toChange("cards").add("7", new ListHistory.Note(1, "", false, null, null));
        assertThat(test(condition, Shop.sale(7, 220, 3, null, "FR", NOW), 0.4)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', commentCharacter = '%', quoteCharacter = '`', textBlock = """
            amount > 1 && cuont_1d > 2    # column 15: unknown name 'cuont_1d'; did you mean 'count_1d'?
            event.amuont > 1              # column 1: unknown name 'event.amuont'; did you mean 'event.amount'?
            spent_7d > 1                  # column 1: scorer 'risk' does not read the feature 'spent_7d'; add it with alsoReads
            missing('usual')              # unknown name 'usual'; did you mean 'usual_7d'?
            lsited('cards', card)         # column 7: unknown function 'lsited'; did you mean 'listed'?
            amount >                      # column 9: it ends too early
            amount > 1 and online         # write &&, ||, ! and ==
            amount = 1                    # write &&, ||, ! and ==
            amount > '5'                  # column 8: '>' does not take (double, string)
            amount == null                # write missing('NAME')
            amount + 1                    # must be true or false, but is of type double
            count_1d / 2 > 1              # column 10: dividing integers drops the fraction
            listed(country, card)         # must be written out
            listed('cards', amount)       # 'listed' does not take (string, double)
            country.matches('(')          # 'matches' cannot use its argument
            country.matches(country)      # must be written out
            country.matches('(a{99}){9}(b{99}){9}') # 'matches' cannot use its argument
            at.getHours('Paris') > 1      # 'getHours' cannot use its argument
            at > timestamp('yesterday')   # 'timestamp' cannot use its argument
            [1, 2].all(x, x > 0)          # unknown
            pipeline_rule('no')           # unknown rule of the pipeline 'no'
            """)
    void aMistakeIsRefusedWithItsPlace(String condition, String message) {
        assertThatThrownBy(() -> CONDITIONS.check(condition))
                .isInstanceOf(RequestException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aConditionIsBounded() {
        assertThatThrownBy(() -> CONDITIONS.check("online" + " || online".repeat(200)))
                .hasMessageContaining("limit of 2000");
        assertThatThrownBy(() -> CONDITIONS.check("(".repeat(900) + "online" + ")".repeat(900)))
                .isInstanceOf(RequestException.class);
    }

    /** The oracle is CEL's other interpreter, on values without declared types. */
    @Test
    void ourOwnPartsAgreeWithCel() throws Exception {
        CelBuilder builder = CelFactory.legacyCelBuilder()
                .setOptions(CelOptions.current()
                        .enableHeterogeneousNumericComparisons(true)
                        .build());
        List<String> names = List.of("amount", "count_1d", "usual_7d", "score");
        names.forEach(name -> builder.addVar(name, SimpleType.DYN));
        Cel plain = builder.build();
        Random random = new Random(1);
        Set<Boolean> seen = new HashSet<>();
        for (int round = 0; round < 400; round++) {
            String condition = generate(random, names, 3);
            Map<String, Object> values =
                    new HashMap<>(Map.of("amount", random.nextInt(6) / 2.0, "count_1d", (long) random.nextInt(3)));
            Double usual = random.nextBoolean() ? null : Double.valueOf(random.nextInt(3));
            Double score = random.nextBoolean() ? null : Double.valueOf(random.nextInt(3) / 2.0);
            Optional.ofNullable(usual).ifPresent(value -> values.put("usual_7d", value));
            Optional.ofNullable(score).ifPresent(value -> values.put("score", value));
            Boolean expected =
                    plain.createProgram(plain.compile(condition).getAst()).eval(values) instanceof Boolean holds
                            ? holds
                            : null;
            seen.add(expected);
            assertThat(test(
                            condition,
                            Shop.sale(
                                    1, (Double) values.get("amount"), (Long) values.get("count_1d"), usual, null, NOW),
                            score))
                    .as("%s on %s", condition, values)
                    .isEqualTo(expected);
        }
        assertThat(seen).hasSize(3);
    }

    private static String generate(Random random, List<String> names, int depth) {
        String constant = random.nextBoolean() ? "" + random.nextInt(3) : "" + random.nextInt(6) / 2.0;
        String operator = List.of(" < ", " <= ", " > ", " >= ", " == ", " != ").get(random.nextInt(6));
        String name = names.get(random.nextInt(names.size()));
        return switch (random.nextInt(depth == 0 ? 2 : 6)) {
            case 0 -> name + operator + constant;
            case 1 -> (random.nextBoolean() ? constant : names.get(random.nextInt(names.size()))) + operator + name;
            case 2 -> "!(" + generate(random, names, depth - 1) + ")";
            default ->
                "(" + generate(random, names, depth - 1) + (random.nextBoolean() ? " && " : " || ")
                        + generate(random, names, depth - 1) + ")";
        };
    }
}
