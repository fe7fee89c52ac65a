package dev.freshet.policy.rules;

import org.jspecify.annotations.Nullable;

/** A rule's condition, ready to run. It is safe for many threads. */
interface Condition {
    /** Null if it cannot tell, since a value that matters is missing or a function fails on it. */
    @Nullable
    Boolean test(Facts facts);
}
