/** What a fraud team asks of an instance: policies, lists, labels, quality, backtests and reasons. Internal. */
@Internal
@NullMarked
package dev.freshet.serving.desk;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
