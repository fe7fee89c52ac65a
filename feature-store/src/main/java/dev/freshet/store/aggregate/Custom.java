package dev.freshet.store.aggregate;

import dev.freshet.store.value.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A user's aggregate, whose state is a list of values. Two of one name are the same. */
public interface Custom {
    /** With its version. */
    String name();

    ValueType result();

    List<@Nullable Object> lift(Object value, long time);

    List<@Nullable Object> merge(List<?> one, List<?> other);

    @Nullable
    Object finish(List<?> state);
}
