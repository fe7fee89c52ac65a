/** What another policy or model would have decided. Internal. */
@Internal
@NullMarked
package dev.freshet.policy.backtest;

import dev.freshet.store.value.Internal;
import org.jspecify.annotations.NullMarked;
