package dev.freshet.pipeline.control;

/** All that a control topic's notices add up to. */
public record Ledger(Versions versions, ModelRegistry models, Erasures erasures) {
    public Ledger() {
        this(new Versions(), new ModelRegistry(), new Erasures());
    }

    public void apply(long offset, Notice notice) {
        versions.apply(offset, notice);
        models.apply(notice);
        if (notice instanceof Notice.Erased erased) {
            erasures.add(erased);
        }
    }
}
