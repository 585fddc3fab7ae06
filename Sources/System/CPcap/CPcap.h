#pragma once
#include <sys/types.h>
#include <net/if.h>
#include <pcap/pcap.h>
