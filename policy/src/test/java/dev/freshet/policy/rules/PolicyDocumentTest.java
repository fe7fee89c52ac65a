package dev.freshet.policy.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.engine.decision.Decider;
import dev.freshet.engine.decision.Models;
import dev.freshet.engine.decision.Outcome;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.RequestException;
import dev.freshet.policy.Shop;
import dev.freshet.policy.lists.Lists;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyDocumentTest {
    private static final String STEPS =
            "`otherwise`: `APPROVE`, `thresholds`: [{`from`: 0.5, `decision`: `REVIEW`}, {`from`: 0.9, `decision`: `DECLINE`}]";

    private final Lists lists = new Lists();

    private CompiledPolicy compile(String json) {
        return new CompiledPolicy(2, Shop.policy(json.replace("STEPS", STEPS)), Shop.SCORER, lists);
    }

    private static Outcome.Score decide(CompiledPolicy policy, String model, double amount, double score) {
        return (Outcome.Score) new Decider(Shop.SCORER, new Models.Named(model, null), policy.alone())
                .withScore(Shop.sale(7, amount, 1, null, null, PolicyTime.START), score, value -> value);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            5,   0.1,  APPROVE, ''
            150, 0.1,  REVIEW,  large
            150, 0.95, DECLINE, large
            777, 0.95, TRUSTED, large staff never
            """)
    void rulesCombineAsThePipelinesDo(double amount, double score, String decision, String reasons) {
        Outcome.Score outcome = decide(compile("""
                {STEPS, `rules`: [{`name`: `large`, `when`: `amount > 100`, `decision`: `REVIEW`},
                  {`name`: `trial`, `when`: `true`, `decision`: `DECLINE`, `overrule`: true, `shadow`: true},
                  {`name`: `unknown`, `when`: `usual_7d < 1`, `decision`: `DECLINE`},
                  {`name`: `staff`, `when`: `amount == 777`, `decision`: `TRUSTED`, `overrule`: true},
                  {`name`: `never`, `when`: `amount == 777`, `decision`: `DECLINE`, `overrule`: true}]}"""), "m", amount, score);
        assertThat(outcome.decision()).isEqualTo(decision);
        assertThat(String.join(" ", outcome.reasons())).isEqualTo(reasons);
        assertThat(outcome.ruling().shadowRules()).containsExactly("trial");
        assertThat(outcome.ruling().undecidedRules()).containsExactly("unknown");
    }

    @Test
    void thePipelinesOwnPolicyIsADocumentToo() {
        CompiledPolicy policy = new CompiledPolicy(1, PolicyDocument.of(Shop.SCORER), Shop.SCORER, lists).requireFit();
        assertThat(decide(policy, "m", 1001, 0).reasons()).containsExactly("say \"no\"");
        assertThat(decide(policy, "m", 1000, 0.5).decision()).isEqualTo("REVIEW");
    }

    @Test
    void aModelMayHaveThresholdsOfItsOwn() {
        CompiledPolicy policy = compile("""
                {STEPS, `models`: {`b.onnx`: {`thresholds`: [{`from`: 0.2, `decision`: `DECLINE`}]}, `b.onnx@v3:ff`: {`thresholds`: []}}}""");
        assertThat(Stream.of("a.onnx@v1:aa", "b.onnx@v2:bb", "b.onnx@v3:ff", "b.onnx2@v4:cc")
                        .map(model -> decide(policy, model, 1, 0.6).decision()))
                .containsExactly("REVIEW", "DECLINE", "APPROVE", "REVIEW");
    }

    @Test
    void aShareIsStableForEachKeyAndGrowsByAddingKeys() {
        List<Set<Long>> shares = Stream.of(0.0, 0.1, 0.5, 1.0)
                .map(share -> compile("{STEPS, `rollout`: {`model`: `m`, `key`: `card`, `share`: " + share + "}}"))
                .map(policy -> LongStream.range(0, 10_000)
                        .filter(card -> policy.rollsOut("m", Shop.sale(card, 1, 1, null, null, PolicyTime.START)))
                        .boxed()
                        .collect(Collectors.toSet()))
                .toList();
        assertThat(shares.get(0)).isEmpty();
        assertThat(shares.get(1)).hasSizeBetween(900, 1100).allMatch(shares.get(2)::contains);
        assertThat(shares.get(2)).hasSizeBetween(4850, 5150);
        assertThat(shares.get(3)).hasSize(10_000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {STEPS, `rule`: []}                                                        | unknown field 'rule'; did you mean 'rules'?
            {STEPS, `rules`: [], `rules`: []}                                          | Duplicate field 'rules'
            {STEPS,}                                                                   | line 1, column
            {`otherwise`: `approve`}                                                   | unknown decision 'approve'; did you mean 'APPROVE'?
            []                                                                         | expected a JSON object
            {`rules`: []}                                                              | 'otherwise' is required
            {`otherwise`: `A`, `thresholds`: [{`from`: `0.5`, `decision`: `B`}]}       | threshold 1: 'from' is required, as a number
            {`otherwise`: `A`, `thresholds`: [{`from`: 1, `decision`: `B`}, {`from`: 1, `decision`: `C`}]} | thresholds must rise
            {STEPS, `rules`: [{`name`: `a`, `when`: `true`, `decision`: `DECLIEN`}]}   | rule 'a': unknown decision 'DECLIEN'; did you mean 'DECLINE'?
            {STEPS, `rules`: [{`name`: `a`, `when`: `true`, `decision`: `decline`, `overrule`: true}]} | did you mean 'DECLINE'?
            {STEPS, `rules`: [{`name`: `a`, `when`: `true`, `decision`: `REVIEW`, `shadow`: `yes`}]} | rule 1: 'shadow' must be true or false
            {STEPS, `rules`: [{`name`: `a`, `when`: `amuont > 1`, `decision`: `REVIEW`}]} | rule 'a': column 1: unknown name 'amuont'
            {STEPS, `rules`: [{`name`: `a`, `when`: `listed('crads', card)`, `decision`: `REVIEW`}]} | unknown list 'crads'; did you mean 'cards'?
            {STEPS, `models`: {`m`: {`thresholds`: [{`from`: 1, `decision`: `STOP`}]}}} | model 'm': unknown decision 'STOP'
            {STEPS, `rollout`: {`model`: `m`, `key`: `cart`, `share`: 0.1}}            | rollout: unknown key 'cart'; did you mean 'card'?
            {STEPS, `rollout`: {`model`: `m`, `key`: `card`, `share`: 10}}             | 'share' must be from 0 to 1
            """)
    void aMistakeIsRefused(String json, String message) {
        lists.toChange("cards");
        assertThatThrownBy(() -> compile(json).vet())
                .isInstanceOf(RequestException.class)
                .hasMessageContaining(message);
    }
}
