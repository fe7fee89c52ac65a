/** A policy as a document, and its conditions in CEL. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.rules;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
