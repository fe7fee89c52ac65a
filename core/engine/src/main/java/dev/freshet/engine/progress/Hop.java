package dev.freshet.engine.progress;

import java.util.Locale;

/** The topic in front of a stage. The order of these is stored. */
public enum Hop {
    ADMIT,
    KEEP,
    SCORE;

    /** The name of that stage. */
    public String stage() {
        return name().toLowerCase(Locale.ROOT);
    }
}
