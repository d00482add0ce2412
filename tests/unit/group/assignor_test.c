/* assignor_test.c - the assignor's rules, a case each. */
#include "tests/unit/group/cluster.h"

#define EXPECT_OWNS(cluster, index, want)                                                          \
    CV_EXPECT_STR(t, show(t, (cluster)->workers[index].owns), want)

CV_TEST(a_connectors_tasks_are_spread, t) {
    struct cluster *cluster = cluster_new(t, "a0 a1 b0 b1 c0 c1");
    cluster_join(cluster, "x", "");
    cluster_join(cluster, "y", "");
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    EXPECT_OWNS(cluster, 0, "a0 b0 c0");
    cluster_join(cluster, "z", "");
    CV_EXPECT_INT(t, cluster_round(cluster), 2);
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    for (size_t m = 0; m < 3; m++)
        CV_EXPECT_INT(t, json_object_size(cluster->workers[m].owns), 2);
}

CV_TEST(a_further_task_goes_where_its_connector_has_none, t) {
    struct cluster *cluster = cluster_new(t, "a0 a1 b0");
    cluster_join(cluster, "x", "a0");
    cluster_join(cluster, "y", "b0");
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    EXPECT_OWNS(cluster, 1, "a1 b0");
}

CV_TEST(new_units_are_assigned_in_a_round_that_revokes, t) {
    struct cluster *cluster = cluster_new(t, "a0 a1 a2 b0");
    cluster_join(cluster, "x", "a0 a1 a2 gone gone0");
    cluster_join(cluster, "y", "");
    cluster_round(cluster);
    CV_EXPECT_STR(t, show(t, cluster->workers[0].revoked), "a2 gone gone0");
    EXPECT_OWNS(cluster, 1, "b0");
}

CV_TEST(a_unit_that_two_claim_is_revoked_from_both, t) {
    struct cluster *cluster = cluster_new(t, "a0");
    cluster_join(cluster, "x", "a0");
    cluster_join(cluster, "y", "a0");
    CV_EXPECT_INT(t, cluster_round(cluster), 2);
    cluster_round(cluster);
    EXPECT_OWNS(cluster, 0, "a0");
}

static struct cluster *cluster_that_lost_z(cv_test *t) {
    struct cluster *cluster = cluster_new(t, "a0 a1 b0 b1 c0 c1");
    cluster->max_delay_ms = 500;
    cluster_join(cluster, "x", "a0 a1");
    cluster_join(cluster, "y", "b0 b1");
    cluster_join(cluster, "z", "c0 c1");
    cluster_round(cluster);
    cluster_leave(cluster, 2);
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 500);
    EXPECT_OWNS(cluster, 0, "a0 a1");
    return cluster;
}

CV_TEST(lost_units_wait_out_the_delay_but_new_ones_do_not, t) {
    struct cluster *cluster = cluster_that_lost_z(t);
    cluster->now += 200;
    cluster_join(cluster, "w", "");
    units_add(cluster->configured, "d", -1);
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    CV_EXPECT_INT(t, cluster->delay_ms, 300);
    EXPECT_OWNS(cluster, 0, "a0 a1 d");
    EXPECT_OWNS(cluster, 2, "");
    cluster->now += 300;
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 0);
    EXPECT_OWNS(cluster, 2, "c0 c1");
}

CV_TEST(workers_that_return_get_their_own_units_at_once, t) {
    struct cluster *cluster = cluster_that_lost_z(t);
    cluster_leave(cluster, 1);
    cluster_round(cluster);
    cluster_join(cluster, "z", "");
    cluster_join(cluster, "y", "");
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 0);
    EXPECT_OWNS(cluster, 1, "c0 c1");
    EXPECT_OWNS(cluster, 2, "b0 b1");
}

CV_TEST(the_delay_ends_with_its_last_unit_or_its_leader, t) {
    struct cluster *cluster = cluster_that_lost_z(t);
    json_object_del(cluster->configured, "c");
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 0);

    cluster = cluster_that_lost_z(t);
    assignor_forget(&cluster->memory);
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 0);
    EXPECT_OWNS(cluster, 0, "a0 a1 c0");
}

CV_TEST(units_go_only_where_their_classes_are, t) {
    struct cluster *cluster = cluster_new(t, "c0 j0 n0");
    struct worker *java = cluster_join(cluster, "java", "c0 n0");
    java->is_java = true;
    java->lacks = "cn";
    cluster_join(cluster, "culvert", "j0")->lacks = "jn";
    CV_EXPECT_INT(t, cluster_round(cluster), 3);
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    EXPECT_OWNS(cluster, 0, "j0");
    EXPECT_OWNS(cluster, 1, "c0 n0");
}

CV_TEST(an_unknown_member_keeps_what_it_has_and_gets_no_more, t) {
    struct cluster *cluster = cluster_new(t, "a0 a1 a2 b0 j0 j1");
    cluster_join(cluster, "java", "a0 a1 a2")->is_unknown = true;
    cluster_join(cluster, "culvert", "j0")->lacks = "j";
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    EXPECT_OWNS(cluster, 0, "a0 a1 a2");
    EXPECT_OWNS(cluster, 1, "b0 j0");
}

CV_TEST(eager_rounds_list_everything_and_have_no_delay, t) {
    struct cluster *cluster = cluster_that_lost_z(t);
    cluster->eager = true;
    cluster_round(cluster);
    CV_EXPECT_INT(t, cluster->delay_ms, 0);
    CV_EXPECT_STR(t, show(t, cluster->workers[0].assigned), "a0 a1 c0");
    CV_EXPECT_STR(t, show(t, cluster->workers[1].assigned), "b0 b1 c1");
}

CV_TEST(thousands_of_units_move_no_more_than_they_must, t) {
    struct cluster *cluster = cluster_new(t, "");
    for (int i = 0; i < 6000; i++)
        units_add(cluster->configured, cv_str_format(t->arena, "c%d", i / 10).data, i % 10);
    for (int m = 0; m < 20; m++) {
        if (m == 19)
            cluster_round(cluster);
        cluster_join(cluster, cv_str_format(t->arena, "%d", m).data, "");
    }
    CV_EXPECT_INT(t, cluster_round(cluster), 300);
    CV_EXPECT_INT(t, cluster_round(cluster), 0);
    for (int m = 0; m < 20; m++)
        CV_EXPECT_INT(t, units_count(cluster->workers[m].owns), 300);
}
