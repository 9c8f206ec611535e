/* A join filter on Apache Arrow arrays.
 *
 * The build side of a hash join goes into a Bloom filter. Each batch of the probe side is then
 * reduced to a selection vector, so that only those rows reach the hash table.
 *
 *     cc join_filter.c $(pkg-config --cflags --libs bloomlab) -o join_filter
 */
#include <stdio.h>
#include <stdlib.h>

#include <bloomlab.h>

enum { CUSTOMER_COUNT = 2000, BATCH_ROWS = 2048, BATCH_COUNT = 50, MAX_NAME_BYTES = 32 };

/* The members of an ArrowArray of type utf8. */
typedef struct string_array {
    size_t length;
    size_t offset; /* of the first row, if the array is a slice */
    uint8_t validity[BATCH_ROWS / 8];
    int32_t offsets[BATCH_ROWS + 1];
    char data[BATCH_ROWS * MAX_NAME_BYTES];
} string_array;

/* Nothing is copied. A slice moves the offsets and the validity bit, and not the data. */
static bl_column view_as_column(const string_array *array) {
    return (bl_column){
        .kind = BL_COLUMN_OFFSETS32,
        .count = array->length,
        .data = array->data,
        .offsets = array->offsets + array->offset,
        .validity = array->validity,
        .validity_offset = array->offset,
    };
}

/* Stands for a table scan. Customer 0 is null. */
static void append_customer(string_array *array, uint32_t customer) {
    const size_t row = array->length++;
    const int32_t start = array->offsets[row];
    array->offsets[row + 1] = start;
    if (customer == 0)
        return;
    array->validity[row / 8] |= (uint8_t)(1U << row % 8);
    array->offsets[row + 1] +=
        snprintf(array->data + start, MAX_NAME_BYTES, "customer-%u", customer);
}

static uint32_t get_order_customer(size_t order) {
    return order % 16 == 0 ? 0 : (uint32_t)(order * 7919 % 100000);
}

static bool has_join_partner(size_t order) {
    return get_order_customer(order) > 0 && get_order_customer(order) <= CUSTOMER_COUNT;
}

static bl_filter *build_filter(const string_array *customers) {
    const bl_spec spec = {.variant = "split-block", .n = customers->length, .fpr = 0.01};
    const bl_column column = view_as_column(customers);
    bl_filter *filter;
    bl_error error;
    if (bl_create(&spec, &filter, &error) != BL_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        return NULL;
    }
    const bl_status status = bl_add_column(filter, &column);
    if (status == BL_OK)
        return filter;
    (void)fprintf(stderr, "%s\n", bl_status_text(status));
    bl_free(filter);
    return NULL;
}

int main(void) {
    static string_array customers;
    for (uint32_t customer = 1; customer <= CUSTOMER_COUNT; customer++)
        append_customer(&customers, customer);
    bl_filter *filter = build_filter(&customers);
    if (filter == NULL)
        return EXIT_FAILURE;

    size_t selected_count = 0;
    size_t joined_count = 0;
    size_t expected_count = 0;
    for (size_t first = 0; first < (size_t)BATCH_COUNT * BATCH_ROWS; first += BATCH_ROWS) {
        string_array orders = {0};
        for (size_t order = first; order < first + BATCH_ROWS; order++) {
            append_customer(&orders, get_order_customer(order));
            expected_count += has_join_partner(order);
        }

        const bl_column column = view_as_column(&orders);
        uint32_t selection[BATCH_ROWS];
        const size_t hit_count = bl_select_column(filter, &column, selection);
        if (hit_count == BL_BAD_COLUMN) {
            bl_error error;
            bl_check_column(&column, &error);
            (void)fprintf(stderr, "%s\n", error.message);
            bl_free(filter);
            return EXIT_FAILURE;
        }
        /* The join itself removes the false positives. */
        for (size_t i = 0; i < hit_count; i++)
            joined_count += has_join_partner(first + selection[i]);
        selected_count += hit_count;
    }
    bl_free(filter);

    printf("%d rows scanned, %zu passed the filter, %zu joined\n", BATCH_COUNT * BATCH_ROWS,
           selected_count, joined_count);
    /* The filter must keep every match, and drop most other rows. */
    const bool is_correct = joined_count == expected_count && selected_count < 2 * expected_count;
    return is_correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
