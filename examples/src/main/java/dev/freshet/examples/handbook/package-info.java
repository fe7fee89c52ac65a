/** The baseline features of the Fraud Detection Handbook. */
@NullMarked
package dev.freshet.examples.handbook;

import org.jspecify.annotations.NullMarked;
