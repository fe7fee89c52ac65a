/** How long an event takes to be readable, and to be scored. */
@NullMarked
package dev.freshet.benchmarks.freshness;

import org.jspecify.annotations.NullMarked;
