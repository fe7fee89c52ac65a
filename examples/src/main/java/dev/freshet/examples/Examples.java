package dev.freshet.examples;

import dev.freshet.api.Pipeline;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.examples.handbook.Handbook;
import java.util.Map;
import java.util.function.Supplier;

/** The pipelines that {@code --pipeline} knows by name. */
public final class Examples {
    public static final Map<String, Supplier<Pipeline>> BY_NAME =
            Map.of("fraud", Fraud::new, "handbook", Handbook::new);

    private Examples() {}
}
