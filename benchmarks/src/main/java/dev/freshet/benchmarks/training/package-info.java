/** Training sets, beside the same features in SQL. */
@NullMarked
package dev.freshet.benchmarks.training;

import org.jspecify.annotations.NullMarked;
