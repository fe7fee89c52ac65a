package dev.freshet.policy.rules;

import dev.cel.runtime.CelFunctionResolver;
import dev.freshet.engine.decision.Candidate;
import dev.freshet.policy.lists.Lists;
import dev.freshet.store.value.Values;
import java.math.BigDecimal;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the conditions see of one event. It is for one thread. */
final class Facts {
    private final Candidate event;
    private final @Nullable Double score;
    private final Lists lists;
    private final int fieldCount;
    private @Nullable Object @Nullable [] fields;
    private @Nullable CelFunctionResolver functions;

    Facts(Candidate event, @Nullable Double score, Lists lists, int fieldCount) {
        this.event = event;
        this.score = score;
        this.lists = lists;
        this.fieldCount = fieldCount;
    }

    /** As CEL takes it, or null if it is missing. */
    @Nullable
    Object valueOf(Variables.Variable variable) {
        Object value = switch (variable.origin()) {
            case SCORE -> score;
            case FEATURE -> event.features()[variable.place()];
            case FIELD -> fields()[variable.place()];
        };
        return value instanceof BigDecimal number ? (Object) number.doubleValue() : value;
    }

    private @Nullable Object[] fields() {
        if (fields == null) {
            fields = Values.decodeUpTo(event.cells(), fieldCount);
        }
        return fields;
    }

    boolean isListed(String list, Object value) {
        return lists.has(list, value.toString().strip(), event.policyTime());
    }

    /** Our own functions, which depend on the event. */
    CelFunctionResolver functions(Function<Facts, CelFunctionResolver> making) {
        if (functions == null) {
            functions = making.apply(this);
        }
        return functions;
    }
}
