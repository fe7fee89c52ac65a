/** The interface to a model, and scores. Internal. */
@Internal
@NullMarked
package dev.freshet.pipeline.model;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
