#include "extents.h"

#include <stdlib.h>
#include <string.h>

#include "numbers.h"

// A copy leaves out a source of this depth, and takes what that source wrote over. Otherwise a
// process that never resets D would keep every GEMM that it ran.
enum { FORGOTTEN_DEPTH = 8 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static size_t most(size_t a, size_t b) { return a > b ? a : b; }

static void release(struct source* source) {
    if (--source->references == 0) {
        source->destroy(source);
    }
}

// The place of the first extent that ends after this address.
static size_t first_after(const struct extents* memory, uintptr_t address) {
    size_t low = 0;
    size_t high = memory->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (memory->list[middle].end > address) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static void reserve(struct extents* memory, size_t count) {
    if (count > memory->capacity) {
        memory->capacity = 2 * count;
        memory->list = reallocarray(memory->list, memory->capacity, sizeof *memory->list);
    }
}

static size_t offset_in_source(const struct extent* extent, uintptr_t address) {
    size_t offset = address - extent->shift;
    return extent->source->bytes ? offset % extent->source->period : offset;
}

// An extent that carries on from the last one joins it, so a block that is doubled stays one.
static void append(struct extents* memory, struct extent extent) {
    if (extent.start >= extent.end) {
        return;
    }
    struct extent* last = memory->count > 0 ? &memory->list[memory->count - 1] : NULL;
    if (last && last->end == extent.start && last->source == extent.source &&
        offset_in_source(last, extent.start) == offset_in_source(&extent, extent.start)) {
        last->end = extent.end;
        return;
    }
    reserve(memory, memory->count + 1);
    extent.source->references++;
    memory->list[memory->count++] = extent;
}

static struct extent clipped(struct extent extent, uintptr_t start, uintptr_t end) {
    extent.start = most(extent.start, start);
    extent.end = least(extent.end, end);
    return extent;
}

static void replace(struct extents* memory, uintptr_t start, uintptr_t end,
                    const struct extent* added, size_t added_count) {
    // The neighbours that touch the range are rewritten too, so that they can join.
    size_t first = first_after(memory, start - 1);
    size_t last = first;
    while (last < memory->count && memory->list[last].start <= end) {
        last++;
    }
    struct extents middle = {0};
    if (first < last) {
        append(&middle, clipped(memory->list[first], 0, start));
    }
    for (size_t i = 0; i < added_count; i++) {
        append(&middle, added[i]);
    }
    if (first < last) {
        append(&middle, clipped(memory->list[last - 1], end, UINTPTR_MAX));
    }
    for (size_t i = first; i < last; i++) {
        release(memory->list[i].source);
    }
    size_t following = memory->count - last;
    memory->count = first + middle.count + following;
    reserve(memory, memory->count);
    if (following > 0 && first + middle.count != last) {
        memmove(memory->list + first + middle.count, memory->list + last,
                following * sizeof *memory->list);
    }
    for (size_t i = 0; i < middle.count; i++) {
        memory->list[first + i] = middle.list[i];
    }
    free(middle.list);
}

void write_source(struct extents* memory, uintptr_t start, size_t bytes, struct source* source) {
    if (!source) {
        replace(memory, start, start + bytes, NULL, 0);
        return;
    }
    struct extent extent = {start, start + bytes, source->bytes ? start : 0, source};
    source->references++;
    replace(memory, start, start + bytes, &extent, 1);
    release(source);
}

static void free_stored(struct source* source) { free(source); }

void write_pattern(struct extents* memory, uintptr_t start, size_t bytes, const void* pattern,
                   size_t period) {
    const char* given = pattern;
    if (bytes == 0 || (given[0] == 0 && memcmp(given, given + 1, period - 1) == 0)) {
        write_source(memory, start, bytes, NULL);
        return;
    }
    struct source* source = malloc(sizeof *source + period);
    *source = (struct source){
        .bytes = memcpy(source + 1, pattern, period), .period = period, .destroy = free_stored};
    write_source(memory, start, bytes, source);
}

static void append_range(struct extents* to, uintptr_t to_start, const struct extents* from,
                         uintptr_t from_start, size_t bytes) {
    uintptr_t end = from_start + bytes;
    uintptr_t move = to_start - from_start;
    for (size_t i = first_after(from, from_start); i < from->count && from->list[i].start < end;
         i++) {
        struct extent part = clipped(from->list[i], from_start, end);
        if (part.source->depth >= FORGOTTEN_DEPTH) {
            append_range(to, part.start + move, part.source->inputs, part.start - part.shift,
                         part.end - part.start);
        } else {
            append(to, (struct extent){part.start + move, part.end + move, part.shift + move,
                                       part.source});
        }
    }
}

void copy_extents(struct extents* to, uintptr_t to_start, const struct extents* from,
                  uintptr_t from_start, size_t bytes) {
    struct extents copied = {0};
    append_range(&copied, to_start, from, from_start, bytes);
    replace(to, to_start, to_start + bytes, copied.list, copied.count);
    free_extents(&copied);
}

void free_extents(struct extents* memory) {
    for (size_t i = 0; i < memory->count; i++) {
        release(memory->list[i].source);
    }
    free(memory->list);
}

void repeat_start(char* out, size_t period, size_t bytes) {
    for (size_t done = period; done < bytes; done *= 2) {
        memcpy(out + done, out, least(done, bytes - done));
    }
}

static void read_extent(const struct extent* extent, char* out) {
    const struct source* source = extent->source;
    size_t offset = offset_in_source(extent, extent->start);
    size_t bytes = extent->end - extent->start;
    if (!source->bytes) {
        source->compute(source, offset, bytes, out);
        return;
    }
    size_t head = least(bytes, source->period - offset);
    memcpy(out, source->bytes + offset, head);
    memcpy(out + head, source->bytes, least(bytes - head, offset));
    repeat_start(out, source->period, bytes);
}

void read_bytes(const struct extents* memory, uintptr_t start, size_t bytes, void* out) {
    char* target = out;
    uintptr_t end = start + bytes;
    size_t done = 0;
    for (size_t i = first_after(memory, start); i < memory->count && memory->list[i].start < end;
         i++) {
        struct extent part = clipped(memory->list[i], start, end);
        memset(target + done, 0, part.start - start - done);
        read_extent(&part, target + (part.start - start));
        done = part.end - start;
    }
    memset(target + done, 0, bytes - done);
}

// Packs as many of the elements as lie whole in the first one's stored bytes, and counts them.
static size_t pack_stored(const struct extents* memory, uintptr_t start, size_t width,
                          size_t distance, size_t count, char* out) {
    size_t place = first_after(memory, start);
    if (place == memory->count) {
        return 0;
    }
    const struct extent* extent = &memory->list[place];
    const struct source* source = extent->source;
    if (extent->start > start || !source->bytes) {
        return 0;
    }
    size_t offset = offset_in_source(extent, start);
    size_t advance = distance % source->period;
    size_t done = 0;
    while (done < count && start + done * distance + width <= extent->end &&
           offset + width <= source->period) {
        for (size_t i = 0; i < width; i++) {
            out[done * width + i] = source->bytes[offset + i];
        }
        done++;
        offset += advance;
        offset -= offset >= source->period ? source->period : 0;
    }
    return done;
}

void read_numbers(const struct extents* memory, hipDataType type, uintptr_t start, size_t step,
                  size_t count, double* out) {
    size_t width = bytes_of(type);
    char* packed = malloc(count * width);
    if (step == 1) {
        read_bytes(memory, start, count * width, packed);
    }
    for (size_t done = 0; step != 1 && done < count;) {
        uintptr_t address = start + done * step * width;
        char* next = packed + done * width;
        size_t added = pack_stored(memory, address, width, step * width, count - done, next);
        if (added == 0) {
            read_bytes(memory, address, width, next);
            added = 1;
        }
        done += added;
    }
    load_all(type, packed, count, out);
    free(packed);
}

bool is_all_zero(const struct extents* memory, uintptr_t start, size_t bytes) {
    size_t place = first_after(memory, start);
    return place == memory->count || memory->list[place].start >= start + bytes;
}

int depth_of(const struct extents* memory) {
    int depth = 0;
    for (size_t i = 0; i < memory->count; i++) {
        depth = (int)most(depth, memory->list[i].source->depth);
    }
    return depth;
}
