/** Runs Freshet and its rivals on the same input, checks their answers, and prints ratios. */
@NullMarked
package dev.freshet.benchmarks;

import org.jspecify.annotations.NullMarked;
