// Makes a writer or a reader for each line of a table, which test_matching.py describes. For each character
// on standard input it prints one for each endpoint: 1 if it is matched, 0 if not, and - if it could not be
// made. Before that, it makes those of the lines that have been added to the table.
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shapes.h"

enum { most_rows = 2000, longest_line = 256 };

static char* word(char** rest) {
  return strsep(rest, " \n");
}

static int number(char** rest) {
  return (int)strtol(word(rest), NULL, 10);
}

static dds_duration_t duration(char** rest) {
  const int seconds = number(rest);
  return seconds < 0 ? DDS_INFINITY : DDS_SECS(seconds);
}

static dds_entity_t make_topic(dds_entity_t participant, char** rest) {
  const char* name = word(rest);
  const char* type_name = word(rest);
  const char* shape = word(rest);
  const dds_topic_descriptor_t* known = strcmp(shape, "wide") == 0     ? &wide_desc
                                        : strcmp(shape, "other") == 0  ? &other_desc
                                        : strcmp(shape, "keyed") == 0  ? &keyed_desc
                                        : strcmp(shape, "narrow") == 0 ? &narrow_desc
                                                                       : &plain_desc;
  const dds_topic_descriptor_t type = {
      .m_size = known->m_size,
      .m_align = known->m_align,
      .m_flagset = known->m_flagset & (number(rest) ? ~0U : ~DDS_TOPIC_XTYPES_METADATA),
      .m_nkeys = known->m_nkeys,
      .m_typename = type_name,
      .m_keys = known->m_keys,
      .m_nops = known->m_nops,
      .m_ops = known->m_ops,
      .m_meta = "",
      .type_information = known->type_information,
      .type_mapping = known->type_mapping};
  return dds_create_topic(participant, &type, name, NULL, NULL);
}

static dds_entity_t make_endpoint(dds_entity_t participant, bool writes, char* rest) {
  const dds_entity_t topic = make_topic(participant, &rest);
  dds_qos_t* own = dds_create_qos();
  dds_qset_reliability(own, number(&rest), DDS_SECS(1));
  dds_qset_durability(own, number(&rest));
  const int liveliness = number(&rest);
  dds_qset_liveliness(own, liveliness, duration(&rest));
  dds_qset_deadline(own, duration(&rest));
  dds_qset_latency_budget(own, duration(&rest));
  dds_qset_ownership(own, number(&rest));
  dds_qset_destination_order(own, number(&rest));
  const bool coerces = number(&rest);
  dds_qset_type_consistency(
      own, coerces ? DDS_TYPE_CONSISTENCY_ALLOW_TYPE_COERCION : DDS_TYPE_CONSISTENCY_DISALLOW_TYPE_COERCION,
      true, true, false, false, false);
  dds_qos_t* group = dds_create_qos();
  const int scope = number(&rest);
  const bool coherent = number(&rest);
  dds_qset_presentation(group, scope, coherent, number(&rest));
  const char* partitions[2] = {NULL, NULL};
  const int count = number(&rest);
  for (int place = 0; place < count && place < 2; ++place) {
    partitions[place] = word(&rest);
  }
  if (count > 0) {
    dds_qset_partition(group, (uint32_t)count, partitions);
  }
  const dds_entity_t parent =
      (writes ? dds_create_publisher : dds_create_subscriber)(participant, group, NULL);
  return (writes ? dds_create_writer : dds_create_reader)(parent, topic, own, NULL);
}

static int make_rows(dds_entity_t participant, bool writes, FILE* table, dds_entity_t* endpoints, int rows) {
  clearerr(table);
  for (char line[longest_line]; rows < most_rows && fgets(line, sizeof line, table) != NULL; ++rows) {
    endpoints[rows] = make_endpoint(participant, writes, line);
  }
  return rows;
}

int main(int argc, char** argv) {
  static dds_entity_t endpoints[most_rows];
  FILE* table = argc == 3 ? fopen(argv[2], "re") : NULL;
  if (table == NULL) {
    return 2;
  }
  const bool writes = argv[1][0] == 'w';
  const dds_entity_t participant = dds_create_participant(0, NULL, NULL);
  int rows = make_rows(participant, writes, table, endpoints, 0);
  while (getchar() != EOF) {
    rows = make_rows(participant, writes, table, endpoints, rows);
    for (int row = 0; row < rows; ++row) {
      const int peers =
          (writes ? dds_get_matched_subscriptions : dds_get_matched_publications)(endpoints[row], NULL, 0);
      putchar(peers < 0 ? '-' : '0' + peers);
    }
    putchar('\n');
    fflush(stdout);
  }
  fclose(table);
  dds_delete(participant);
}
