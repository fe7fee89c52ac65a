/** Calls between the instances of a deployment. */
@Internal
@NullMarked
package dev.freshet.serving.cluster;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
