package dev.freshet.serving.desk;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import dev.freshet.decoding.Times;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Appender;
import dev.freshet.policy.history.Change;
import dev.freshet.policy.lists.ListEntry;
import dev.freshet.policy.lists.ListHistory;
import dev.freshet.policy.lists.Lists;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads and changes the lists. */
public record ListCalls(PolicyLog log, Appender appender) {
    /** In one call. */
    public static final int MOST_ENTRIES = 10_000;

    private static final int ENTRIES_IN_A_RECORD = 1000;
    private static final int PAGE = 100;

    /** Puts values on a list, which it makes if it is new, or takes them off. It answers once that holds on this instance. */
    public ObjectNode change(String name, List<ListEntry> entries, boolean remove, Author author, @Nullable String by) {
        if (entries.size() > MOST_ENTRIES) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the request has " + entries.size() + " entries, and the limit is " + MOST_ENTRIES);
        }
        String who = author.named(by);
        log.catchUp();
        Lists lists = log.history().lists();
        ListHistory list = remove || lists.names().contains(Lists.checkedName(name)) ? lists.named(name) : null;
        Map<String, ListEntry> news = new LinkedHashMap<>();
        entries.forEach(entry -> news.put(entry.value(), entry));
        // So that loading the same file each night adds nothing to the history.
        news.values().removeIf(entry -> list != null && changesNothing(list, entry, remove));
        if (!remove && !news.isEmpty() && lists.bytes() > Runtime.getRuntime().maxMemory() / 4) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "the lists and their history take their limit of a quarter of the heap; give every instance more with -Xmx");
        }
        List<Change> changes = new ArrayList<>();
        Iterables.partition(news.values(), ENTRIES_IN_A_RECORD)
                .forEach(some -> changes.add(new Change.OfList(name, some, remove, who)));
        if (list == null || !changes.isEmpty()) {
            var unused = log.write(
                    appender, changes.isEmpty() ? List.of(new Change.OfList(name, List.of(), false, who)) : changes);
        }
        long expired = entries.stream()
                .filter(entry -> !remove && entry.expires() != null && entry.expires() <= System.currentTimeMillis())
                .count();
        return Desk.JSON
                .createObjectNode()
                .put("list", name)
                .put("changed", news.size())
                .put("expired", expired);
    }

    private static boolean changesNothing(ListHistory list, ListEntry entry, boolean remove) {
        ListHistory.Note last = list.changesOf(entry.value(), 1).stream()
                .map(ListHistory.Change::note)
                .findAny()
                .orElse(null);
        if (last == null || last.removed()) {
            return remove;
        }
        return !remove
                && Objects.equals(last.reason(), entry.reason())
                && Objects.equals(last.expires(), entry.expires());
    }

    /** How many entries each has now. */
    public ObjectNode sizes() {
        Lists lists = log.history().lists();
        ObjectNode out = Desk.JSON.createObjectNode();
        ArrayNode all = out.putArray("lists");
        lists.names()
                .forEach(name -> all.addObject()
                        .put("name", name)
                        .put("size", lists.named(name).size(System.currentTimeMillis())));
        return out;
    }

    /** A page of the entries that count now, the newest first. */
    public ObjectNode entries(String name, @Nullable Long before) {
        ListHistory list = log.history().lists().named(name);
        long now = System.currentTimeMillis();
        List<ListHistory.Change> found = list.entries(
                now,
                (int) Math.max(0, Math.min(Integer.MAX_VALUE, Objects.requireNonNullElse(before, Long.MAX_VALUE))),
                PAGE + 1);
        ObjectNode out = Desk.JSON.createObjectNode().put("name", name).put("size", list.size(now));
        out.putArray("entries")
                .addAll(found.stream().limit(PAGE).map(ListCalls::describe).toList());
        return out.put("next", found.size() > PAGE ? found.get(PAGE - 1).number() : null);
    }

    /** Whether a value is on a list now, and its latest changes. */
    public ObjectNode entry(String name, String given) {
        String value = ListEntry.spelled(given);
        List<ListHistory.Change> changes = log.history().lists().named(name).changesOf(value, PAGE);
        ObjectNode out = Desk.JSON
                .createObjectNode()
                .put("value", value)
                .put("listed", !changes.isEmpty() && changes.get(0).note().listsAt(System.currentTimeMillis()));
        out.putArray("history").addAll(changes.stream().map(ListCalls::describe).toList());
        return out;
    }

    private static ObjectNode describe(ListHistory.Change change) {
        ListHistory.Note note = change.note();
        return Desk.JSON
                .createObjectNode()
                .put("value", change.value())
                .put("at", Times.format(note.at()))
                .put("by", note.by())
                .put("removed", note.removed())
                .put("reason", note.reason())
                .put("expires", note.expires() == null ? null : Times.format(note.expires()));
    }
}
